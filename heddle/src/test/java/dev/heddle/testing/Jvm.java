package dev.heddle.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A way to start a separate JVM with the tests' class path. */
public record Jvm(List<String> prefix, List<String> flags) {
  /** The packaged jar. It is current only in tests named {@code *IT}. */
  public static final Path JAR =
      Path.of("../heddle/target/heddle.jar").toAbsolutePath().normalize();

  private static final int LIMIT_SECONDS = 80;

  /** How a JVM ended and what it printed. */
  public record Result(int exitCode, String out, String err) {
    /** Asserts a zero exit code. */
    public Result succeeded() {
      assertThat(exitCode).as("exit code; stdout:%n%s%nstderr:%n%s", out, err).isZero();
      return this;
    }
  }

  /** The jar or folder that a class came from. */
  public static Path sourceOf(Class<?> type) throws URISyntaxException {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  /** With no flag of Heddle's. */
  public static Jvm plain() {
    return new Jvm(List.of(), List.of("-cp", System.getProperty("java.class.path")));
  }

  /** In library mode. */
  public static Jvm library() {
    return plain()
        .with("--add-opens=java.base/java.lang=ALL-UNNAMED", "--enable-native-access=ALL-UNNAMED");
  }

  /** Under the agent. */
  public static Jvm agent() {
    return plain().with("-javaagent:" + JAR);
  }

  /** With further JVM flags. */
  public Jvm with(String... more) {
    var all = new ArrayList<>(flags);
    all.addAll(List.of(more));
    return new Jvm(prefix, all);
  }

  /** Started through another command, such as {@code prlimit}. */
  public Jvm through(String... command) {
    return new Jvm(List.of(command), flags);
  }

  /** The command for {@code arguments}, which follow the flags. */
  public ProcessBuilder command(String... arguments) {
    var command = new ArrayList<>(prefix);
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(flags);
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command);
  }

  /** Runs {@code main} to its end. */
  public Result run(Class<?> main, String... arguments) throws IOException, InterruptedException {
    return finish(with(main.getName()).command(arguments));
  }

  /** Runs any command to its end, and fails the test if that takes too long. */
  public static Result finish(ProcessBuilder command) throws IOException, InterruptedException {
    Path out = Files.createTempFile("heddle", ".out");
    Path err = Files.createTempFile("heddle", ".err");
    Process process = command.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    try {
      boolean ended = process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS);
      String printed = Files.readString(out);
      String complained = Files.readString(err);
      assertThat(ended).as("ended in time; stdout:%n%s%nstderr:%n%s", printed, complained).isTrue();
      return new Result(process.exitValue(), printed, complained);
    } finally {
      process.destroyForcibly();
      Files.delete(out);
      Files.delete(err);
    }
  }
}
