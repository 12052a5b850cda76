package dev.heddle.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.heddle.Go;
import dev.heddle.Histogram;
import dev.heddle.Scheduler;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class HeddleMetricsTest {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  private static double value(String page, String series) {
    String line =
        page.lines()
            .filter(each -> each.startsWith(series + " "))
            .findFirst()
            .orElseThrow(() -> new AssertionError(series + " is not in\n" + page));
    return Double.parseDouble(line.substring(series.length()));
  }

  @Test
  void aScrapeShowsWhatTheSchedulerDid() throws Exception {
    try (var scheduler = Scheduler.builder().procs(3).build()) {
      new HeddleMetrics(scheduler, "jobs").bindTo(registry);
      new HeddleMetrics().bindTo(registry);
      for (int count = 0; count < 20; count++) {
        scheduler.go(() -> Thread.sleep(1)).join();
      }

      String page = registry.scrape();

      assertThat(value(page, "heddle_procs{scheduler=\"jobs\"}")).isEqualTo(3);
      assertThat(value(page, "heddle_procs{scheduler=\"global\"}"))
          .isEqualTo(Scheduler.global().stats().procs());
      assertThat(value(page, "heddle_dispatches_total{scheduler=\"jobs\"}"))
          .isGreaterThanOrEqualTo(40);
      assertThat(value(page, "heddle_scheduling_delay_seconds_sum{scheduler=\"jobs\"}"))
          .isPositive();
      List<Double> buckets =
          Pattern.compile("heddle_scheduling_delays_total\\{le=\"(.+)\",scheduler=\"jobs\"} (.+)")
              .matcher(page)
              .results()
              .sorted(
                  Comparator.comparingDouble(
                      line -> Double.parseDouble(line.group(1).replace("Inf", "Infinity"))))
              .map(line -> Double.parseDouble(line.group(2)))
              .toList();
      assertThat(buckets).hasSize(Histogram.BUCKETS).isSorted();
      assertThat(buckets.getLast())
          .isPositive()
          .isEqualTo(value(page, "heddle_scheduling_delay_seconds_count{scheduler=\"jobs\"}"));
      assertThat(page).contains("le=\"0.000001\"", "le=\"0.001024\"");
    }
  }

  @Test
  void aScrapeShowsParkedThreadsADeadlockAndWhatIsOff() throws Exception {
    new HeddleMetrics().bindTo(registry);
    var lock = new ReentrantReadWriteLock();
    Thread upgrader =
        Scheduler.global()
            .go(
                () -> {
                  lock.readLock().lock();
                  assertThatExceptionOfType(InterruptedException.class)
                      .isThrownBy(lock.writeLock()::lockInterruptibly);
                });
    while (!lock.hasQueuedThreads() || upgrader.getState() != Thread.State.WAITING) {
      Thread.sleep(1);
    }
    String page = registry.scrape();
    upgrader.interrupt();

    assertThat(value(page, "heddle_virtual_threads_live{scheduler=\"global\"}")).isPositive();
    assertThat(value(page, "heddle_threads_deadlocked{scheduler=\"global\"}")).isOne();
    assertThat(
            value(
                page,
                "heddle_feature_active{feature=\"preemption at checks\",scheduler=\"global\"}"))
        .isZero();
  }

  @Test
  void aScrapeShowsThatWorkIsHeldBackForThreads() throws Exception {
    try (var scheduler = Scheduler.builder().procs(1).maxThreads(1).build()) {
      new HeddleMetrics(scheduler, "jobs").bindTo(registry);
      var release = new AtomicBoolean();
      scheduler.go(
          () ->
              Go.blocking(
                  () -> {
                    while (!release.get()) {
                      Thread.onSpinWait();
                    }
                    return true;
                  }));
      Thread starved = scheduler.go(() -> {});
      try {
        while (scheduler.stats().holdback().seconds() == 0) {
          Thread.sleep(1);
        }
        String page = registry.scrape();

        assertThat(
                value(
                    page, "heddle_holdback_current_seconds{reason=\"threads\",scheduler=\"jobs\"}"))
            .isPositive();
        assertThat(
                value(page, "heddle_holdback_seconds_total{reason=\"threads\",scheduler=\"jobs\"}"))
            .isPositive();
        assertThat(
                value(page, "heddle_holdback_seconds_total{reason=\"memory\",scheduler=\"jobs\"}"))
            .isZero();
      } finally {
        release.set(true);
      }
      starved.join();
    }
  }

  @Test
  void metersOutliveTheBinderAndANameStaysText() throws Exception {
    try (var scheduler = Scheduler.builder().procs(1).build()) {
      new HeddleMetrics(scheduler, "a\"b\nc").bindTo(registry);
      System.gc();
      scheduler.go(() -> {}).join();

      assertThat(value(registry.scrape(), "heddle_dispatches_total{scheduler=\"a\\\"b\\nc\"}"))
          .isPositive();
    }
  }
}
