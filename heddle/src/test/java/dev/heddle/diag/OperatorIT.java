package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.diag.planted.Service;
import dev.heddle.testing.Await;
import dev.heddle.testing.Jvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Asks an operator's questions of one {@link Service}, which the tests share to save time. */
@EnabledOnOs(OS.LINUX)
class OperatorIT {
  @TempDir private static Path folder;
  private static Running service;

  @BeforeAll
  static void start() throws Exception {
    Jvm jvm =
        Jvm.agent()
            .with("-Dheddle.procs=1", "-Dheddle.poller=nio", "-Dheddle.trace=true", "-Xmx64m")
            .through("env", "--chdir=" + folder);
    service = new Running(jvm, Service.class);
    service.ask("hog"); // By the time that they take turns, the process answers tools.
    service.ask("stop");
  }

  @AfterEach
  void calm() throws Exception {
    service.ask("stop");
  }

  @AfterAll
  static void finish() throws Exception {
    try (Running ending = service) {
      ending.finish();
      assertThat(ending.errors()).isEmpty();
    }
  }

  @Test
  void topSaysWhatIsOnWhoIsDeadlockedAndWhereTheCpuGoes() throws Exception {
    service.ask("hog");
    var top = new StringBuilder();
    Await.until(
        "both kinds of hog have had a turn under top's eye",
        () -> {
          top.append(service.tool("top", "--interval=300ms").succeeded().out());
          return Stream.of("Service.loop\n", "Service.recurse\n")
              .allMatch(top.toString()::contains);
        });

    assertThat(top)
        .contains(", JDK " + Runtime.version())
        .contains("On: scheduler patches, preemption at checks, preemption by pausing\n")
        .contains("Off: socket patches, because heddle.poller is nio\n")
        .contains("1,006 live virtual threads")
        .containsPattern("Deadlocked: .*\"payer\"")
        .containsPattern("by method\n(.+\n)* +[1-9]\\d*% .+Service.(loop|recurse)\n")
        .containsPattern("by goroutine\n(.+\n)* +\\d+% .+ #\\d+ \"looper\"\n")
        .doesNotContain("parkForEver");
  }

  @Test
  void preemptionGoesOffSoThatStoppedRunsGoOnAndComesOnAgain() throws Exception {
    service.ask("hog");

    assertThat(service.tool("preemption", "off").succeeded().out())
        .contains("Off: preemption at checks, preemption by pausing, because it was switched off");
    assertThat(service.ask("outlast the hogs")).isEqualTo("all run");
    String preemptions = service.ask("preemptions");
    Thread.sleep(100);
    assertThat(service.ask("preemptions")).isEqualTo(preemptions);

    assertThat(service.ask("enable through JMX")).isEqualTo("3 features");
  }

  @Test
  void saysThatWorkIsHeldBackForMemory() throws Exception {
    assertThat(service.ask("fill the heap"))
        .containsPattern(
            "Scheduler heddle holds work back for [\\d.]+ m?s now, for want of memory");
  }

  @Test
  void aTraceGetsASensibleNameAndReplacesAFileOnlyByForce() throws Exception {
    Path file = folder.resolve("heddle-" + service.process.pid() + ".json");
    service.tool("trace", "stop").succeeded();
    assertThat(folder.toFile().list()).containsExactly(file.getFileName().toString());
    String first = Files.readString(file);

    Jvm.Result refused = service.tool("trace", "start", file.toString());
    assertThat(refused.exitCode()).isOne();
    assertThat(refused.err()).contains(file.toString(), "the file exists", "--force");
    assertThat(file).hasContent(first);

    service.tool("trace", "start", file.toString(), "--force").succeeded();
    assertThat(Files.size(file)).isLessThan(first.length());
  }

  @Test
  void aStoppedProcessIsReportedAndNotWaitedFor() throws Exception {
    String pid = Long.toString(service.process.pid());
    Jvm.finish(new ProcessBuilder("sh", "-c", "kill -STOP " + pid)).succeeded();
    try {
      Await.until(
          "it has stopped", () -> Files.readString(Path.of("/proc", pid, "stat")).contains(") T "));
      Jvm.Result result = service.tool("dump");

      assertThat(result.exitCode()).isOne();
      assertThat(result.err()).contains("process " + pid + " is stopped", "kill -CONT");
    } finally {
      Jvm.finish(new ProcessBuilder("sh", "-c", "kill -CONT " + pid)).succeeded();
    }
  }
}
