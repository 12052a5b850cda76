package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.diag.planted.Patient;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A program, by default a {@link Patient}, in a JVM of its own, which has said that it is ready.
 */
final class Running implements AutoCloseable {
  final Process process;
  private final Path errors = Files.createTempFile("heddle", ".err");

  Running(Jvm jvm, String... ailments) throws IOException {
    this(jvm, Patient.class, ailments);
  }

  Running(Jvm jvm, Class<?> main, String... ailments) throws IOException {
    process = jvm.with(main.getName()).command(ailments).redirectError(errors.toFile()).start();
    assertThat(process.inputReader().readLine()).as(this::errors).isEqualTo("ready");
  }

  /** Sends it a line, and returns the line that it answers with. */
  String ask(String command) throws IOException {
    process.outputWriter().append(command).append('\n').flush();
    String answer = process.inputReader().readLine();
    assertThat(answer).as(this::errors).isNotNull();
    return answer;
  }

  /** Runs a subcommand of the tool against it. */
  Jvm.Result tool(String command, String... more) throws IOException, InterruptedException {
    var arguments = new ArrayList<>(List.of(command, Long.toString(process.pid())));
    arguments.addAll(List.of(more));
    return runTool(arguments.toArray(String[]::new));
  }

  static Jvm.Result runTool(String... arguments) throws IOException, InterruptedException {
    return Jvm.plain().with("-XX:TieredStopAtLevel=1").run(Tool.class, arguments);
  }

  /** Lets it end normally. */
  void finish() throws IOException, InterruptedException {
    process.getOutputStream().close();
    assertThat(process.waitFor()).as(this::errors).isZero();
  }

  String errors() {
    try {
      return Files.readString(errors);
    } catch (IOException unreadable) {
      throw new AssertionError(unreadable);
    }
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.delete(errors);
  }
}
