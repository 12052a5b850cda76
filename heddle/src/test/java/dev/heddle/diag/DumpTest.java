package dev.heddle.diag;

import static dev.heddle.diag.Outputs.FAULTS;
import static dev.heddle.diag.Outputs.only;
import static dev.heddle.diag.Outputs.parse;
import static dev.heddle.diag.Outputs.where;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.heddle.Alarm;
import dev.heddle.Chan;
import dev.heddle.Scheduler;
import dev.heddle.Select;
import dev.heddle.Task;
import dev.heddle.WaitGroup;
import dev.heddle.diag.planted.Faults;
import dev.heddle.internal.diag.dump.Culprit;
import dev.heddle.internal.diag.dump.Culprits;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.sched.observe.Offence.Kind;
import dev.heddle.internal.timer.Clock;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Native;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DumpTest {
  private final Harness harness = new Harness(1);
  private final List<Thread> parked = new ArrayList<>();

  @AfterEach
  void release() throws Exception {
    parked.forEach(Thread::interrupt);
    harness.close();
  }

  /** Starts a goroutine that ends on an interrupt, and waits until it is parked. */
  private Thread park(Task task) throws Exception {
    Thread goroutine =
        harness.go(
            () -> {
              try {
                task.run();
              } catch (Exception failure) {
                if (!(failure instanceof InterruptedException) && !Thread.interrupted()) {
                  throw failure;
                }
              }
            });
    parked.add(goroutine);
    Await.until("it waits", () -> goroutine.getState() != Thread.State.RUNNABLE);
    return goroutine;
  }

  private static JsonNode groupOf(JsonNode dump, Thread thread) {
    return dump.get("groups")
        .valueStream()
        .filter(group -> !where(group.get("examples"), "id", "" + thread.threadId()).isEmpty())
        .findFirst()
        .orElseThrow(() -> new AssertionError(thread + " is not in " + dump));
  }

  @Test
  void saysWhatEachGoroutineWaitsFor() throws Exception {
    var lock = new ReentrantLock();
    var group = new WaitGroup();
    var monitor = new Object();
    group.add(1);
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Thread holder =
          park(
              () -> {
                lock.lock();
                try {
                  synchronized (monitor) {
                    new CountDownLatch(1).await();
                  }
                } finally {
                  lock.unlock();
                }
              });
      Thread locker = park(() -> assertThat(lock.tryLock(1, TimeUnit.HOURS)).isTrue());
      Thread sleeper = park(() -> Thread.sleep(Duration.ofHours(1)));
      Thread patient = park(() -> Chan.unbuffered().receive(Duration.ofHours(1)));
      Thread acceptor = park(server::accept);
      var expected =
          Map.ofEntries(
              entry(holder, "parked"),
              entry(locker, "lock"),
              entry(sleeper, "timer"),
              entry(patient, "channel receive"),
              entry(park(Faults::sendToNobody), "channel send"),
              entry(
                  park(
                      () ->
                          Select.await(
                              Chan.unbuffered().receiving(), Chan.unbuffered().receiving())),
                  "select"),
              entry(park(group::await), "wait group"),
              entry(park(() -> Alarm.after(Duration.ofHours(1)).receive()), "timer"),
              entry(acceptor, "socket"),
              entry(park(holder::join), "join"),
              entry(park(() -> enter(monitor)), "lock"),
              entry(park(DumpTest::waitOnMonitor), "monitor wait"));
      Thread.sleep(20);

      JsonNode dump = parse(Diagnostics.dumpJson());

      expected.forEach(
          (thread, activity) ->
              assertThat(groupOf(dump, thread).get("activity").asText()).isEqualTo(activity));
      assertThat(groupOf(dump, locker).at("/awaited/0").asText())
          .endsWith("held by #" + holder.threadId());
      assertThat(groupOf(dump, sleeper).get("longestMillis").asDouble())
          .isBetween(Release.CURRENT.schedulersKeepTimeouts() ? 15.0 : 0, 60_000.0);
      assertThat(groupOf(dump, patient).get("suspicion").isNull()).isTrue();
      assertThat(dump.get("deadlocked").asBoolean()).isFalse();
      locker.interrupt();
      acceptor.interrupt();
      harness.join(List.of(locker, acceptor));
    }
  }

  private static void enter(Object monitor) {
    synchronized (monitor) {
      Thread.onSpinWait();
    }
  }

  private static void waitOnMonitor() throws InterruptedException {
    var monitor = new Object();
    synchronized (monitor) {
      while (true) {
        monitor.wait();
      }
    }
  }

  @Test
  void pointsOutALeakADeadlockAndAnEmptySelect() throws Exception {
    Chan<String> left = Chan.unbuffered();
    Chan<String> right = Chan.unbuffered();
    Thread first = park(() -> Faults.receiveThenSend(left, right));
    park(() -> Faults.receiveThenSend(right, left));
    Thread empty = park(() -> Select.await(left.receiving().when(false)));
    for (int count = 0; count < 20; count++) {
      park(Faults::sendToNobody);
    }

    JsonNode dump = parse(Diagnostics.dumpJson());

    JsonNode leak = only(dump.get("groups"), "method", FAULTS + "sendToNobody");
    assertThat(leak.get("count").asInt()).isEqualTo(20);
    assertThat(leak.get("stuck").asInt()).isEqualTo(20);
    assertThat(leak.get("awaitedCount").asInt()).isEqualTo(20);
    assertThat(leak.get("suspicion").asText()).contains("nobody is receiving");
    assertThat(groupOf(dump, first).get("method").asText()).isEqualTo(FAULTS + "receiveThenSend");
    assertThat(groupOf(dump, first).get("suspicion").asText())
        .contains("possible leak or deadlock");
    assertThat(groupOf(dump, empty).get("suspicion").asText()).startsWith("never wakes");

    Thread.sleep(100);
    JsonNode later =
        only(parse(Diagnostics.dumpJson()).get("groups"), "method", FAULTS + "sendToNobody");
    assertThat(later.get("longestMillis").asDouble())
        .isGreaterThan(leak.get("longestMillis").asDouble() + 90);
  }

  @Test
  void aChannelThatMovesIsNotSuspected() throws Exception {
    Chan<String> jobs = Chan.unbuffered();
    Thread consumer =
        park(
            () -> {
              while (jobs.receive() != null) {}
            });
    Thread producer =
        Thread.ofPlatform()
            .start(
                () -> {
                  while (!Thread.currentThread().isInterrupted()) {
                    jobs.trySend("job");
                    LockSupport.parkNanos(1_000_000);
                  }
                });
    try {
      assertThat(groupOf(parse(Diagnostics.dumpJson()), consumer).get("stuck").asInt()).isZero();
    } finally {
      producer.interrupt();
    }
  }

  @Test
  void findsGoroutinesOfExecutors() throws Exception {
    var started = Chan.<Thread>buffered(1);
    try (ExecutorService executor = harness.scheduler.newExecutor()) {
      var task =
          executor.submit(
              () -> {
                started.send(Thread.currentThread());
                return new CountDownLatch(1).await(1, TimeUnit.HOURS);
              });
      Thread goroutine = started.receive();
      try {
        assertThat(groupOf(parse(Diagnostics.dumpJson()), goroutine).get("count").asInt()).isOne();
      } finally {
        task.cancel(true);
      }
    }
  }

  @Test
  void namesASpinnerAndANativeBlockerInTheDumpAndInFlightRecorder(@TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("culprits.jfr");
    try (var recording = new Recording()) {
      recording.enable("dev.heddle.Culprit");
      recording.start();
      // A sample can catch a goroutine on its way in, or a spinner while the JVM has stopped it. So
      // more are planted until one is sampled at its offence.
      long began = Clock.now();
      Await.until(
          "the spinner is sampled", () -> offend("spin", Kind.COMPUTING, began, Faults::spin));
      Await.until(
          "the blocker is sampled",
          () -> offend("blockNatively", Kind.BLOCKED, began, Faults::blockNatively));
      recording.dump(file);
    }

    JsonNode culprits = parse(Diagnostics.dumpJson()).get("culprits");
    assertThat(where(culprits, "method", FAULTS + "spin"))
        .anyMatch(culprit -> culprit.get("offence").asText().equals("lost its P computing"));
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertThat(events).extracting(event -> event.getString("method")).contains(FAULTS + "spin");
    assertThat(events)
        .anyMatch(
            event ->
                event.getString("stack").contains("blockNatively")
                    && event.getString("offence").equals("lost its P blocked"));
    events.forEach(event -> Outputs.assertHarmless(event.getString("goroutine")));
  }

  /** Commits an offence for a moment, and returns whether it was sampled since {@code began}. */
  private boolean offend(String method, Kind kind, long began, Consumer<BooleanSupplier> fault)
      throws Exception {
    long end = System.nanoTime() + 60_000_000;
    Thread offender =
        harness.go(
            () -> {
              Thread.currentThread().setName(Faults.HOSTILE_NAME);
              harness.go(() -> {});
              var over = new AtomicBoolean();
              Thread.ofPlatform()
                  .start(
                      () -> {
                        LockSupport.parkNanos(end - System.nanoTime());
                        over.set(true);
                      });
              fault.accept(over::get);
            });
    offender.join();
    return Culprits.worstFirst().stream()
        .anyMatch(
            culprit ->
                culprit.seenAt() > began
                    && culprit.kind() == kind
                    && culprit.stack().lines().toString().contains("Faults." + method + "("));
  }

  @Test
  void samplesAreRateLimited() throws Exception {
    long before = Culprits.worstFirst().stream().mapToLong(Culprit::samples).sum();
    long start = System.nanoTime();
    harness.join(harness.go(300, () -> Native.sleepMicros(50_000)));
    long samples = Culprits.worstFirst().stream().mapToLong(Culprit::samples).sum() - before;

    assertThat(harness.scheduler.stats().handOffs()).isGreaterThan(50);
    long allowance = 18 + (System.nanoTime() - start) / 50_000_000;
    assertThat(samples).isBetween(1L, 2 * allowance);
  }

  @Test
  void aNameStaysText() throws Exception {
    Thread goroutine = park(Faults::sendToNobody);
    goroutine.setName(Faults.HOSTILE_NAME);

    assertThat(groupOf(parse(Diagnostics.dumpJson()), goroutine).at("/examples/0/name").asText())
        .isEqualTo(Faults.HOSTILE_NAME);
    String text = Diagnostics.dumpAll();
    Outputs.assertHarmless(text);
    assertThat(text).contains("\"a\\\"b\\\\c\\nd\\u001b[2J\\u009b31m\\u202e\\ud800 é😀\"");
  }

  @Test
  void closedSchedulersLeaveThePageToAnOpenOne() throws Exception {
    for (int closed = 0; closed < 5; closed++) {
      try (var draining = Scheduler.builder().procs(1).build()) {
        Thread survivor = draining.go(() -> Faults.blockNatively(() -> harness.stopping));
        harness.go(survivor::join);
      }
    }
    try (var youngest = Scheduler.builder().name("youngest").build()) {
      assertThat(Diagnostics.dump())
          .contains("== Scheduler " + youngest.name())
          .containsPattern("and \\d+ more schedulers");
    }
  }

  @Test
  void aClosedSchedulerIsForgotten() throws Exception {
    var before = Scheduler.allStats().keySet();
    var added = new ArrayList<String>();
    try (var scheduler = Scheduler.builder().build()) {
      added.addAll(Scheduler.allStats().keySet());
      added.removeAll(before);
      assertThat(added).hasSize(1);
      scheduler.go(() -> {}).join();
    }
    Await.until("it is forgotten", () -> !Scheduler.allStats().containsKey(added.getFirst()));
  }
}
