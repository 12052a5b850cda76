package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.heddle.Histogram;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import dev.heddle.testing.Harness;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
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
