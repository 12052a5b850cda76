package dev.heddle.diag;

import static dev.heddle.diag.Outputs.FAULTS;
import static dev.heddle.diag.Outputs.only;
import static dev.heddle.diag.Outputs.parse;
import static dev.heddle.diag.Outputs.where;
import static dev.heddle.diag.Running.runTool;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.heddle.testing.Await;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ToolIT {
  @TempDir private Path folder;

  /** A JVM answers a moment after its first goroutine has started. */
  private static String firstDump(Running patient, String... options) throws Exception {
    var result = new Jvm.Result[1];
    Await.until(
        "it answers",
        () -> {
          result[0] = patient.tool("dump", options);
          return !result[0].err().contains("yet to start");
        });
    return result[0].succeeded().out();
  }

  @Test
  void namesTheGuiltyInLibraryMode() throws Exception {
    try (var patient =
        new Running(
            Jvm.library().with("-Dheddle.procs=1"), "blocker", "spinners", "ticker", "leak")) {
      String dump = firstDump(patient);
      String top = patient.tool("top", "--interval=100ms", "--count", "2").succeeded().out();

      Outputs.assertHarmless(dump + top);
      assertThat(dump)
          .containsSubsequence(
              "== On workers",
              "Faults.spin(",
              "== May never wake",
              "\"leaker\"",
              "Faults.sendToNobody(",
              "\nP0 ",
              "\nM heddle-worker-")
          .containsSubsequence(
              "1 goroutine: native call, for ", "\"blocker\"", "Faults.blockNatively(")
          .doesNotContain("Likely deadlock");
      assertThat(top).contains(FAULTS + "spin: running for ", "run queues", "p99 <= ", "hand-offs");
      assertThat(top.split("Heddle top", -1)).hasSize(3);
      patient.finish();
      assertThat(patient.errors()).isEmpty();
    }
  }

  @Test
  void namesAPreemptedSpinnerUnderTheAgentAndMarksItInTheTrace() throws Exception {
    Path file = folder.resolve("trace.json");
    Jvm jvm = Jvm.agent().with("-Dheddle.procs=1", "-Dheddle.trace=" + file);
    try (var patient = new Running(jvm, "listener", "dumps")) {
      JsonNode dump = parse(firstDump(patient, "--json"));
      patient.finish();

      JsonNode culprit = where(dump.get("culprits"), "offence", "preempted").getFirst();
      assertThat(culprit.get("method").asText()).isEqualTo(FAULTS + "spin");
      assertThat(culprit.at("/stack/0").asText()).startsWith(FAULTS + "spin(Faults.java:");
      assertThat(patient.errors()).isEmpty();
    }
    JsonNode events = parse(file).get("traceEvents");
    assertThat(where(events, "name", "preemption")).isNotEmpty();
    assertThat(events).anyMatch(span -> span.at("/args/ended").asText().equals("preempted"));
    assertThat(where(events, "name", "reader")).isNotEmpty();
  }

  @Test
  void worksWhileEveryProcessorIsStuck() throws Exception {
    Jvm jvm = Jvm.library().with("-Dheddle.procs=1", "-Dheddle.maxThreads=1");
    try (var patient = new Running(jvm, "backlog")) {
      JsonNode dump = parse(firstDump(patient, "--json"));

      assertThat(only(dump.get("groups"), "activity", "native call").get("stack").toString())
          .contains(FAULTS + "blockNatively");
      assertThat(only(dump.get("groups"), "activity", "runnable").at("/examples/0/name").asText())
          .isEqualTo("starved");
      assertThat(dump.at("/schedulers/0/queued").asInt()).isOne();
      assertThat(dump.at("/schedulers/0/workers/0/goroutine/name").asText()).isEqualTo("blocker");
    }
  }

  @Test
  void declaresADeadlockAndLetsTheProgramBe() throws Exception {
    try (var patient = new Running(Jvm.library(), "deadlock")) {
      firstDump(patient);
      String pid = Long.toString(patient.process.pid());
      String dump = Jvm.finish(new ProcessBuilder("../bin/heddle", "dump", pid)).succeeded().out();

      assertThat(dump)
          .containsSubsequence("Likely deadlock", "! deadlock", "Faults.receiveThenSend(");
      assertThat(patient.process.isAlive()).isTrue();
    }
  }

  @Test
  void aHundredThousandGoroutinesMakeAPage() throws Exception {
    try (var patient = new Running(Jvm.library(), "crowd")) {
      String dump = firstDump(patient);

      assertThat(dump).contains("100,000 goroutines: channel send", "Faults.sendToNobody(");
      assertThat(dump.lines()).hasSizeLessThan(40);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tracesARunningProcessAndLeavesNoPortOrThreadBehind() throws Exception {
    Path file = folder.resolve("trace.json");
    try (var patient = new Running(Jvm.library(), "ticker")) {
      firstDump(patient);
      assertThat(patient.tool("trace", "stop").err()).contains("no trace has been started");
      assertThat(patient.tool("trace", "start", folder.toString()).err()).contains("cannot write");
      patient.tool("trace", "start", file.toString()).succeeded();
      assertThat(patient.tool("trace", "stop").succeeded().out()).contains("events written to");

      assertThat(where(parse(file).get("traceEvents"), "name", "ticker")).isNotEmpty();
      Path process = Path.of("/proc/" + patient.process.pid());
      Await.until(
          "the threads end",
          () ->
              threadNames(process).stream()
                  .noneMatch(name -> name.matches("heddle-t(ool|race).*\\s")));
      String ports =
          Files.readString(process.resolve("net/tcp"))
              + Files.readString(process.resolve("net/tcp6"));
      assertThat(socketInodes(process))
          .isNotEmpty()
          .noneMatch(inode -> ports.contains(" " + inode + " "));
      assertThat(patient.errors()).isEmpty();
    }
  }

  private static List<String> threadNames(Path process) throws IOException {
    return readEach(process.resolve("task"), task -> Files.readString(task.resolve("comm")));
  }

  private static List<String> socketInodes(Path process) throws IOException {
    return readEach(process.resolve("fd"), link -> Files.readSymbolicLink(link).toString()).stream()
        .filter(target -> target.startsWith("socket:"))
        .map(target -> target.replaceAll("\\D", ""))
        .toList();
  }

  private interface Reader {
    String read(Path entry) throws IOException;
  }

  private static List<String> readEach(Path folder, Reader reader) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries
          .map(
              entry -> {
                try {
                  return reader.read(entry);
                } catch (IOException gone) {
                  return "";
                }
              })
          .toList();
    }
  }

  /** A JVM that waits for its input and never touches Heddle. */
  static final class Bystander {
    private Bystander() {}

    public static void main(String[] arguments) throws IOException {
      System.out.println("ready");
      System.in.readAllBytes();
    }
  }

  @Test
  void explainsAWrongTargetAndDoesItNoHarm() throws Exception {
    Process other = new ProcessBuilder("sleep", "60").start();
    Process jvm = Jvm.plain().command(Bystander.class.getName()).start();
    try {
      assertThat(jvm.inputReader().readLine()).isEqualTo("ready");
      assertFails(1, "is not a JVM", "dump", "" + other.pid());
      assertFails(1, "is a JVM without Heddle", "top", "" + jvm.pid());
      assertThat(List.of(other, jvm)).allMatch(Process::isAlive);
    } finally {
      other.destroyForcibly();
      jvm.destroyForcibly();
    }
    assertFails(1, "there is no process 2147483647", "dump", "2147483647");
    assertFails(2, "expected a process id, not \"java\"", "dump", "java");
    assertFails(2, "unexpected \"--jsno\"", "dump", "2147483647", "--jsno");
  }

  private static void assertFails(int exitCode, String message, String... arguments)
      throws Exception {
    Jvm.Result result = runTool(arguments);
    assertThat(result.err()).startsWith("heddle: ").contains(message).doesNotContain("\tat ");
    assertThat(result.exitCode()).isEqualTo(exitCode);
  }
}
