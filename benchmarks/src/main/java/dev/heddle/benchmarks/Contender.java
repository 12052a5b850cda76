package dev.heddle.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A program under measurement. Each runs in a process of its own.
 *
 * @param command empty if the program is missing from this machine
 */
public record Contender(String name, List<String> command) {
  /** The flag that turns the agent on. */
  public static final String AGENT = "-javaagent:heddle/target/heddle.jar";

  private static final int LIMIT_SECONDS = 180;
  private static final Set<String> COMPILED = new HashSet<>();

  /** A Java program on the stock JDK. */
  public static Contender jdk(String name, Class<?> main, String... arguments) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseG1GC", "-cp", System.getProperty("java.class.path")));
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return new Contender(name, command);
  }

  /** A Java program with Heddle in library mode. */
  public static Contender library(String name, Class<?> main, String... arguments) {
    return jdk(name, main, arguments)
        .withFlags(
            "--add-opens=java.base/java.lang=ALL-UNNAMED", "--enable-native-access=ALL-UNNAMED");
  }

  /** A Java program under Heddle's agent. */
  public static Contender agent(String name, Class<?> main, String... arguments) {
    return jdk(name, main, arguments).withFlags(AGENT);
  }

  /** The same program of library mode, under the agent as well. */
  public Contender withAgent() {
    return new Contender("with the agent", command).withFlags(AGENT);
  }

  /** The Go program {@code benchmarks/go/<program>.go}, compiled on first use. */
  public static Contender go(String program, String... arguments)
      throws IOException, InterruptedException {
    Optional<Path> go = find("go");
    if (go.isEmpty()) {
      return new Contender("Go", List.of());
    }
    String binary = "benchmarks/target/go/" + program;
    String source = "benchmarks/go/" + program + ".go";
    if (COMPILED.add(program)) {
      new Contender("go build", List.of(go.get().toString(), "build", "-o", binary, source))
          .output();
    }
    return new Contender("Go", Stream.concat(Stream.of(binary), Stream.of(arguments)).toList());
  }

  /** The Erlang program {@code benchmarks/erlang/contender.escript}. */
  public static Contender beam(String... arguments) {
    var command = Stream.of("escript", "benchmarks/erlang/contender.escript");
    return new Contender(
        "BEAM",
        find("escript").isEmpty()
            ? List.of()
            : Stream.concat(command, Stream.of(arguments)).toList());
  }

  private static Optional<Path> find(String program) {
    return Stream.of(("/usr/lib/go-1.23/bin:" + System.getenv("PATH")).split(":", -1))
        .map(folder -> Path.of(folder, program))
        .filter(Files::isExecutable)
        .findFirst();
  }

  /** The same Java program with further JVM flags. */
  public Contender withFlags(String... flags) {
    var longer = new ArrayList<>(command);
    longer.addAll(longer.indexOf("-cp"), List.of(flags));
    return new Contender(name, longer);
  }

  /** The same program, confined to one core. */
  public Contender pinnedTo(int core) {
    var prefix = Stream.of("taskset", "-c", Integer.toString(core));
    return isMissing()
        ? this
        : new Contender(name, Stream.concat(prefix, command.stream()).toList());
  }

  /** Whether this machine lacks the program. */
  public boolean isMissing() {
    return command.isEmpty();
  }

  /** Starts the program, with its errors shown. The caller ends it. */
  public Process start() throws IOException {
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  /** Runs the program to its end and returns the few lines that it printed. */
  public String output() throws IOException, InterruptedException {
    Process process = start();
    try {
      if (!process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS) || process.exitValue() != 0) {
        throw new IOException(name + " failed or ran too long: " + command);
      }
      return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
    } finally {
      process.destroyForcibly();
    }
  }

  /** Runs a program that prints one number, and returns it; NaN if the program is missing. */
  public double measure() throws IOException, InterruptedException {
    return isMissing() ? Double.NaN : Double.parseDouble(output());
  }
}
