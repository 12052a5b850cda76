package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.heddle.Histogram;
import dev.heddle.Holdback.Reason;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import dev.heddle.diag.planted.Faults;
import dev.heddle.testing.Await;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.JMX;
import javax.management.ObjectName;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.Test;

class StatsTest {
  @Test
  void theDelayOfAQueuedGoroutineIsCounted() throws Exception {
    try (var harness = new Harness(Scheduler.builder().procs(1).maxThreads(1))) {
      harness.run(
          () -> {
            Thread queued = harness.go(() -> {});
            Native.sleepMicros(40_000);
            queued.join();
          });
      Histogram delay = harness.scheduler.stats().schedulingDelay();
      assertThat(delay.quantile(1)).isGreaterThan(Duration.ofMillis(40));
      assertThat(delay.totalSeconds()).isGreaterThan(0.04);
    }
  }

  @Test
  void saysThatWorkIsHeldBackForThreadsAndForHowLong() throws Exception {
    try (var harness = new Harness(Scheduler.builder().procs(1).maxThreads(1))) {
      var release = new AtomicBoolean();
      harness.go(() -> Faults.blockNatively(() -> release.get() || harness.stopping));
      Await.until("it blocks", () -> harness.scheduler.stats().runningGoroutines() == 1);
      assertThat(harness.scheduler.stats().holdback().reason()).isEqualTo(Reason.NONE);
      Thread starved = harness.go(() -> {});

      Await.until("it has waited", () -> harness.scheduler.stats().holdback().seconds() >= 0.02);
      assertThat(harness.scheduler.stats().holdback().reason()).isEqualTo(Reason.THREADS);
      assertThat(Diagnostics.dump())
          .containsPattern("holds work back for [\\d.]+ m?s now, for want of threads");

      release.set(true);
      starved.join();
      Await.until(
          "the hold is over", () -> harness.scheduler.stats().holdback().reason() == Reason.NONE);
      assertThat(harness.scheduler.stats().holdback().totalSeconds().get(Reason.THREADS))
          .isPositive();
    }
  }

  @Test
  void countsParkedVirtualThreadsOfEveryScheduler() throws Exception {
    var release = new CountDownLatch(1);
    try (var harness = new Harness(1);
        ExecutorService jdks = Executors.newVirtualThreadPerTaskExecutor()) {
      try {
        harness.go(3000, release::await);
        for (int count = 0; count < 2000; count++) {
          var unused = jdks.submit(() -> release.await(1, TimeUnit.HOURS));
        }
        assertThat(Diagnostics.countVirtualThreads()).isGreaterThanOrEqualTo(5000);
      } finally {
        release.countDown();
      }
    }
    assertThat(Diagnostics.countVirtualThreads()).isLessThan(2000);
  }

  @Test
  void withoutTheAgentEveryFeatureIsOffAndSaysWhy() {
    assertThat(Diagnostics.features())
        .hasSize(4)
        .allMatch(feature -> !feature.active() && feature.detail().contains("-javaagent"));
    assertThatIllegalStateException()
        .isThrownBy(() -> Diagnostics.setPreemptionEnabled(true))
        .withMessageContaining("-javaagent");
  }

  @Test
  void samplesAddUpToTheRunsTheyStandFor() throws Exception {
    try (var harness = new Harness(1)) {
      harness.run(
          () -> {
            for (int count = 0; count < 100_000; count++) {
              Thread.yield();
            }
          });
      Stats stats = harness.scheduler.stats();
      assertThat(stats.schedulingDelay().count())
          .isCloseTo(stats.dispatches(), Percentage.withPercentage(2));
    }
  }

  @Test
  void aQuantileIsTheBoundOfItsBucket() {
    var counts = new ArrayList<>(Collections.nCopies(Histogram.BUCKETS, 0L));
    var empty = new Histogram(counts, 0);
    counts.set(1, 99L);
    counts.set(10, 1L);
    var histogram = new Histogram(counts, 1);

    assertThat(empty.quantile(0.5)).isZero();
    assertThat(histogram.quantile(0)).hasNanos(2_000);
    assertThat(histogram.quantile(0.99)).hasNanos(2_000);
    assertThat(histogram.quantile(0.991)).hasNanos(1_024_000);
    assertThat(histogram.minus(histogram)).isEqualTo(empty);
    assertThatIllegalArgumentException().isThrownBy(() -> histogram.quantile(99));
  }

  @Test
  void theBeanServesStatsAndDumps() throws Exception {
    Scheduler.global().go(() -> {}).join();
    Diagnostics.registerMBean();
    Diagnostics.registerMBean();
    var bean =
        JMX.newMXBeanProxy(
            ManagementFactory.getPlatformMBeanServer(),
            new ObjectName(DiagnosticsMXBean.NAME),
            DiagnosticsMXBean.class);

    assertThat(bean.getSchedulers().get("heddle").schedulingDelay().count()).isPositive();
    assertThat(bean.getSchedulers().get("heddle").holdback().totalSeconds())
        .containsKey(Reason.MEMORY);
    assertThat(bean.getFeatures()).isEqualTo(Diagnostics.features());
    assertThat(bean.dump()).contains("== Scheduler heddle\n");
    assertThat(Outputs.parse(bean.dumpJson()).get("pid").asLong())
        .isEqualTo(ProcessHandle.current().pid());
  }

  @Test
  void theBeanAppearsByItselfOnceThereIsAServer() throws Exception {
    try (var patient = new Running(Jvm.library(), "management")) {
      patient.finish();
      assertThat(patient.errors()).isEmpty();
    }
  }
}
