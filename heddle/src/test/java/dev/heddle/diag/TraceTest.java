package dev.heddle.diag;

import static dev.heddle.diag.Outputs.parse;
import static dev.heddle.diag.Outputs.where;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.fasterxml.jackson.databind.JsonNode;
import dev.heddle.Chan;
import dev.heddle.Go;
import dev.heddle.diag.planted.Faults;
import dev.heddle.internal.jdk.Release;
import dev.heddle.net.Listener;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class TraceTest {
  @TempDir private Path folder;

  private Path file() {
    return folder.resolve("trace.json");
  }

  private Jvm tracing() {
    return Jvm.library().with("-Dheddle.trace=" + file());
  }

  private static long nanos(JsonNode event, String field) {
    return Math.round(event.get(field).asDouble() * 1000);
  }

  @Test
  void hasASpanForEachRunAndNoneOverlapOnATrack() throws Exception {
    try (var harness = new Harness(2)) {
      Diagnostics.startTrace(file());
      assertThatIllegalStateException()
          .isThrownBy(() -> Diagnostics.startTrace(file()))
          .withMessageContaining("already");
      Thread yielder =
          harness.go(
              () -> {
                for (int count = 0; count < 99; count++) {
                  Thread.yield();
                }
              });
      yielder.join();
      Await.until(
          "goroutines are stolen",
          () -> {
            harness.run(() -> harness.join(harness.go(50, TraceTest::blockBothWays)));
            return harness.scheduler.stats().steals() > 0;
          });
      assertThat(Diagnostics.stopTrace()).endsWith(", 0 dropped");

      JsonNode trace = parse(file());
      JsonNode events = trace.get("traceEvents");
      assertThat(trace.at("/otherData/status").asText()).isEqualTo("complete");
      assertThat(where(events, "name", "#" + yielder.threadId())).hasSizeGreaterThanOrEqualTo(100);
      assertThat(where(events, "name", "thread_name"))
          .extracting(event -> event.at("/args/name").asText())
          .contains("P0", "P1")
          .anyMatch(name -> name.endsWith("with no P"));
      assertThat(where(events, "ph", "i"))
          .extracting(event -> event.get("name").asText())
          .contains("steal", "hand-off");
      var tracks =
          where(events, "ph", "X").stream()
              .filter(span -> span.has("args"))
              .sorted(
                  Comparator.comparingLong((JsonNode span) -> nanos(span, "ts"))
                      .thenComparingLong(span -> nanos(span, "dur")))
              .collect(groupingBy(TraceTest::trackOf));
      for (List<JsonNode> track : tracks.values()) {
        long free = 0;
        for (JsonNode span : track) {
          assertThat(nanos(span, "ts")).as("%s", span).isGreaterThanOrEqualTo(free);
          free = nanos(span, "ts") + nanos(span, "dur");
        }
      }
    }
  }

  @Test
  void saysWhyEachRunEndedAndDrawsAnArrowFromItsWaker() throws Exception {
    try (var harness = new Harness(1)) {
      Diagnostics.startTrace(file());
      Chan<String> work = Chan.unbuffered();
      Thread consumer =
          harness
              .scheduler
              .threadFactory()
              .newThread(
                  new FutureTask<>(
                      () -> {
                        work.receive();
                        Thread.sleep(200);
                        return null;
                      }));
      consumer.setName("consumer");
      consumer.start();
      Await.until(
          "it has parked",
          () ->
              consumer.getState() == Thread.State.WAITING
                  && harness.scheduler.stats().idleProcs() == 1);
      harness.go(() -> Go.go("producer", () -> work.send("job")).join());
      consumer.join();
      Await.until(
          "its run has ended",
          () -> harness.scheduler.stats().idleThreads() == harness.scheduler.stats().threads());
      Diagnostics.stopTrace();
    }
    String timer = Release.CURRENT.schedulersKeepTimeouts() ? "timer" : "VirtualThread-unparker";
    JsonNode events = parse(file()).get("traceEvents");
    List<JsonNode> runs =
        where(events, "name", "consumer").stream()
            .filter(span -> span.get("args").has("wokenBy"))
            .sorted(Comparator.comparingLong(span -> nanos(span, "ts")))
            .toList();

    assertThat(where(events, "name", "consumer"))
        .extracting(span -> span.at("/args/ended").asText())
        .contains("channel receive", "timer", "finished");
    assertThat(runs)
        .extracting(span -> span.at("/args/wokenBy").asText())
        .containsExactly(Thread.currentThread().getName(), "producer", timer);
    assertThat(runs)
        .allSatisfy(
            run ->
                assertThat(spanAtTailOfArrowTo(run, events).get("name"))
                    .isEqualTo(run.at("/args/wokenBy")));
  }

  private static JsonNode spanAtTailOfArrowTo(JsonNode run, JsonNode events) {
    JsonNode head =
        where(events, "ph", "f").stream().filter(end -> isIn(end, run)).findFirst().orElseThrow();
    JsonNode tail =
        where(events, "ph", "s").stream()
            .filter(start -> start.get("id").equals(head.get("id")))
            .findFirst()
            .orElseThrow();
    return where(events, "ph", "X").stream()
        .filter(span -> isIn(tail, span))
        .findFirst()
        .orElseThrow();
  }

  private static boolean isIn(JsonNode instant, JsonNode span) {
    long offset = nanos(instant, "ts") - nanos(span, "ts");
    return trackOf(instant).equals(trackOf(span)) && offset >= 0 && offset < nanos(span, "dur");
  }

  private static String trackOf(JsonNode event) {
    return event.get("pid") + "/" + event.get("tid");
  }

  @Test
  void marksAPollThatFindsASocketReady() throws Exception {
    try (var harness = new Harness(1)) {
      Diagnostics.startTrace(file());
      var port = Chan.<Integer>buffered(1);
      Thread acceptor =
          harness.go(
              () -> {
                try (Listener listener = Listener.listen("127.0.0.1:0")) {
                  port.send(listener.port());
                  for (int count = 0; count < 10; count++) {
                    listener.accept().close();
                  }
                }
              });
      int number = port.receive();
      Await.until("it waits", () -> acceptor.getState() == Thread.State.WAITING);
      assertThat(Diagnostics.dumpAll()).contains("on socket /127.0.0.1:" + number);
      for (int count = 0; count < 10; count++) {
        Thread.sleep(2);
        new Socket(InetAddress.getLoopbackAddress(), number).close();
      }
      acceptor.join();
      Diagnostics.stopTrace();
    }
    JsonNode events = parse(file()).get("traceEvents");
    assertThat(where(events, "name", "poll")).isNotEmpty();
    assertThat(where(events, "ph", "X"))
        .anyMatch(span -> span.at("/args/ended").asText().equals("socket"))
        .anyMatch(span -> span.at("/args/wokenBy").asText().equals("poller"));
  }

  private static void blockBothWays() {
    Native.sleepMicros(3000);
    Go.blocking(
        () -> {
          Native.sleepMicros(100);
          return true;
        });
  }

  @Test
  void showsARunThatOutlastsTheTraceAndReplacesALongerFile() throws Exception {
    Files.writeString(file(), "x".repeat(100_000));
    try (var harness = new Harness(1)) {
      harness.go(() -> Faults.spin(() -> harness.stopping)).setName(Faults.HOSTILE_NAME);
      Await.until("it runs", () -> harness.scheduler.stats().runningGoroutines() == 1);
      Diagnostics.startTrace(file());
      Diagnostics.stopTrace();
    }
    assertThat(where(parse(file()).get("traceEvents"), "name", Faults.HOSTILE_NAME)).hasSize(1);
  }

  @Test
  void aFailedStartIsReportedAndLeavesTheWayClear() throws Exception {
    assertThatIOException()
        .isThrownBy(() -> Diagnostics.startTrace(folder.resolve("missing/trace.json")))
        .withMessageContainingAll("cannot write the trace", "missing");
    Diagnostics.startTrace(file());
    Diagnostics.stopTrace();
    assertThat(parse(file()).get("traceEvents").isArray()).isTrue();
  }

  @Test
  void isCompleteAfterANormalExit() throws Exception {
    try (var patient = new Running(tracing(), "switches")) {
      patient.finish();
      assertThat(patient.errors()).isEmpty();
    }
    JsonNode trace = parse(file());
    assertThat(trace.get("otherData").toString())
        .isEqualTo("{\"status\":\"complete\",\"droppedEvents\":0}");
    assertThat(where(trace.get("traceEvents"), "name", "yielder")).hasSizeGreaterThan(20_000);
  }

  @Test
  void isCompleteAfterSigtermWithEveryProcessorStuck() throws Exception {
    try (var patient =
        new Running(tracing().with("-Dheddle.procs=1", "-Dheddle.maxThreads=1"), "backlog")) {
      patient.process.toHandle().destroy();
      assertThat(patient.process.waitFor()).isEqualTo(143);
    }
    JsonNode trace = parse(file());
    assertThat(trace.at("/otherData/status").asText()).isEqualTo("complete");
    assertThat(where(trace.get("traceEvents"), "name", "blocker")).isNotEmpty();
  }

  @Test
  void stopsAtItsSizeLimit() throws Exception {
    assertCutShort(tracing().with("-Dheddle.traceLimit=100k"), "size limit", "heddle.traceLimit");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void survivesADiskThatFillsUp() throws Exception {
    assertCutShort(
        tracing().through("prlimit", "--fsize=102400"), "write failed", "cannot write the trace");
  }

  private void assertCutShort(Jvm jvm, String status, String warning) throws Exception {
    try (var patient = new Running(jvm, "switches")) {
      patient.finish();
      assertThat(patient.errors()).hasLineCount(1).contains(warning);
    }
    assertThat(Files.size(file())).isBetween(200L, 102_400L);
    JsonNode trace = parse(file());
    assertThat(trace.at("/otherData/status").asText()).isEqualTo(status);
    assertThat(trace.at("/otherData/droppedEvents").asLong()).isPositive();
  }

  @Test
  void anUnwritablePathIsReportedAndSchedtracePrints() throws Exception {
    Jvm jvm =
        Jvm.library()
            .with("-Dheddle.trace=" + folder, "-Dheddle.schedtrace=20ms", "-Dheddle.procs=2");
    try (var patient = new Running(jvm, "ticker")) {
      Await.until("a line is printed", () -> patient.errors().contains("delay_p99="));
      patient.finish();
      assertThat(patient.errors())
          .startsWith("heddle: cannot write the trace to " + folder)
          .containsPattern("heddle: sched \\d+ms heddle: procs=2 .* local=\\[\\d+ \\d+]");
    }
  }
}
