package dev.heddle.internal.diag.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.tool.Protocol.Request;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the arguments of {@code heddle}, asks the process that they name, and prints the answer.
 */
public final class CommandLine {
  private static final String USAGE =
      """
      usage: heddle dump PID [--all | --json]
             heddle top PID [--interval TIME] [--count SCREENS]
             heddle trace PID start FILE [--force]
             heddle trace PID stop
             heddle preemption PID (on | off)
      """;

  private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(10);

  /**
   * The process samples for no longer than this at a time, so it stops soon after the tool does.
   */
  private static final long LONGEST_WATCH_NANOS = 1_000_000_000;

  // A screen is cleared and drawn with wrapping off, so that a long line cannot scroll it.
  private static final String BEGIN_SCREEN = "\u001b[H\u001b[J\u001b[?7l";
  private static final String END_SCREEN = "\u001b[?7h";

  /** Unlike {@code System.out} it reports a closed pipe, and writes UTF-8 in any locale. */
  private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);

  /** The arguments that are not yet used. */
  private final List<String> arguments = new ArrayList<>();

  private CommandLine(String[] given) {
    for (String argument : given) {
      arguments.addAll(
          List.of(argument.startsWith("--") ? argument.split("=", 2) : new String[] {argument}));
    }
  }

  /** Runs a command, and returns the status to exit with. */
  public static int execute(String[] arguments) {
    try {
      new CommandLine(arguments).run();
      return 0;
    } catch (IllegalArgumentException misuse) {
      System.err.print("heddle: " + misuse.getMessage() + "\n" + USAGE);
      return 2;
    } catch (IOException failure) {
      System.err.println("heddle: " + failure.getMessage());
      return 1;
    }
  }

  private void run() throws IOException {
    if (arguments.remove("--help") || arguments.remove("-h")) {
      print(USAGE);
      return;
    }
    String command = next("a command");
    switch (command) {
      case "dump" -> dump();
      case "top" -> top();
      case "trace" -> trace();
      case "preemption" -> preemption();
      default -> throw new IllegalArgumentException("no command " + Text.quote(command));
    }
  }

  private void dump() throws IOException {
    boolean all = arguments.remove("--all");
    Request request =
        arguments.remove("--json") ? Request.DUMP_JSON : all ? Request.DUMP_ALL : Request.DUMP;
    askOnce(pid(), request, "");
  }

  private void trace() throws IOException {
    Request start =
        arguments.remove("--force") ? Request.START_TRACE_REPLACING : Request.START_TRACE;
    long pid = pid();
    String action = next("start or stop");
    switch (action) {
      case "start" -> askOnce(pid, start, Path.of(next("a file")).toAbsolutePath().toString());
      case "stop" -> askOnce(pid, Request.STOP_TRACE, "");
      default ->
          throw new IllegalArgumentException("expected start or stop, not " + Text.quote(action));
    }
  }

  private void preemption() throws IOException {
    long pid = pid();
    String state = next("on or off");
    switch (state) {
      case "on" -> askOnce(pid, Request.PREEMPTION_ON, "");
      case "off" -> askOnce(pid, Request.PREEMPTION_OFF, "");
      default -> throw new IllegalArgumentException("expected on or off, not " + Text.quote(state));
    }
  }

  @SuppressWarnings(
      "SystemConsoleNull") // It is null without a terminal in each JDK that Heddle knows.
  private void top() throws IOException {
    boolean terminal = System.console() != null;
    Duration interval = interval(option("--interval"));
    String count = option("--count");
    long screens = count != null ? positive(count, "a count") : terminal ? Long.MAX_VALUE : 1;
    try (Target target = attach(pid())) {
      target.ask(Request.TOP, "");
      for (long shown = 0; shown < screens; shown++) {
        for (long left = interval.toNanos(); left > 0; left -= LONGEST_WATCH_NANOS) {
          target.ask(Request.WATCH, Long.toString(Math.min(left, LONGEST_WATCH_NANOS)));
        }
        String screen = target.ask(Request.TOP, "");
        print(terminal ? BEGIN_SCREEN + screen + END_SCREEN : shown == 0 ? screen : "\n" + screen);
      }
    }
  }

  /** Parses an interval, in which a bare number means seconds, as it does for top(1). */
  private static Duration interval(@Nullable String text) {
    if (text == null) {
      return Duration.ofSeconds(1);
    }
    Duration interval = SystemProperties.parseDuration(text.matches("[\\d.]+") ? text + "s" : text);
    if (interval == null
        || interval.compareTo(SHORTEST_INTERVAL) < 0
        || interval.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException(
          "expected an interval of at least 10ms and at most a day, such as 2, 0.5s or 250ms, not "
              + Text.quote(text));
    }
    return interval;
  }

  private void askOnce(long pid, Request request, String argument) throws IOException {
    try (Target target = attach(pid)) {
      print(target.ask(request, argument));
    }
  }

  private Target attach(long pid) throws IOException {
    if (!arguments.isEmpty()) {
      throw new IllegalArgumentException("unexpected " + Text.quote(arguments.getFirst()));
    }
    return Target.attach(pid);
  }

  private long pid() {
    return positive(next("a process id"), "a process id");
  }

  private static long positive(String text, String what) {
    long number = text.matches("\\d{1,10}") ? Long.parseLong(text) : 0;
    if (number < 1 || number > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("expected " + what + ", not " + Text.quote(text));
    }
    return number;
  }

  private String next(String what) {
    if (arguments.isEmpty()) {
      throw new IllegalArgumentException("expected " + what);
    } else if (arguments.getFirst().startsWith("--")) {
      throw new IllegalArgumentException(
          "expected " + what + ", not " + Text.quote(arguments.getFirst()));
    }
    return arguments.removeFirst();
  }

  private @Nullable String option(String name) {
    int index = arguments.indexOf(name);
    if (index < 0) {
      return null;
    } else if (index == arguments.size() - 1) {
      throw new IllegalArgumentException("expected a value after " + name);
    }
    arguments.remove(index);
    return arguments.remove(index);
  }

  private static void print(String text) throws IOException {
    OUT.write(text.getBytes(UTF_8));
  }
}
