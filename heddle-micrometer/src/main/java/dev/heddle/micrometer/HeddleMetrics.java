package dev.heddle.micrometer;

import dev.heddle.Feature;
import dev.heddle.Histogram;
import dev.heddle.Holdback;
import dev.heddle.Holdback.Reason;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import dev.heddle.diag.Diagnostics;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.math.BigDecimal;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/**
 * Publishes one scheduler's {@link Stats} as meters named {@code heddle.*}. They are read when the
 * registry asks, so they cost the scheduler nothing, and they last as long as the registry does.
 */
public final class HeddleMetrics implements MeterBinder {
  private final Scheduler scheduler;
  private final Tags tags;
  private final boolean isGlobal;

  /**
   * Publishes the global scheduler, and the meters that describe the whole JVM, with the tag {@code
   * scheduler=global}. Two of those look at every thread each time that they are read.
   */
  public HeddleMetrics() {
    this(Scheduler.global(), "global", true);
  }

  /** Publishes any scheduler, with its {@code name} as the tag {@code scheduler}. */
  public HeddleMetrics(Scheduler scheduler, String name) {
    this(scheduler, name, false);
  }

  private HeddleMetrics(Scheduler scheduler, String name, boolean isGlobal) {
    this.isGlobal = isGlobal;
    this.scheduler = Objects.requireNonNull(scheduler, "scheduler");
    this.tags = Tags.of("scheduler", Objects.requireNonNull(name, "name"));
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    gauge(registry, "procs", "How many goroutines may run at once", Stats::procs);
    gauge(registry, "procs.idle", "Processors with nothing to run", Stats::idleProcs);
    gauge(registry, "threads", "Worker threads", Stats::threads);
    gauge(registry, "threads.idle", "Workers waiting to be needed", Stats::idleThreads);
    gauge(registry, "threads.spinning", "Workers looking for work", Stats::spinningThreads);
    gauge(registry, "goroutines.running", "Goroutines on a worker", Stats::runningGoroutines);
    gauge(registry, "goroutines.queued", "Goroutines that wait to run", Stats::queuedGoroutines);
    gauge(registry, "timers", "Pending sleeps, timeouts and deadlines", Stats::timers);
    gauge(registry, "sockets", "Sockets registered with the poller", Stats::descriptors);
    counter(registry, "dispatches", tags, "Starts and resumptions", Stats::dispatches);
    counter(registry, "steals", tags, "Thefts of goroutines between workers", Stats::steals);
    counter(registry, "polls", tags, "Polls for ready sockets", Stats::polls);
    counter(registry, "preemptions", tags, "Goroutines stopped for others", Stats::preemptions);
    counter(registry, "handoffs", tags, "Processors that left a goroutine", Stats::handOffs);
    bindDelay(registry);
    bindHoldback(registry);
    if (isGlobal) {
      bindProcess(registry);
    }
  }

  private void bindHoldback(MeterRegistry registry) {
    for (Reason reason : EnumSet.complementOf(EnumSet.of(Reason.NONE))) {
      Tags labels = tags.and("reason", reason.name().toLowerCase(Locale.ROOT));
      Gauge.builder(
              "heddle.holdback.current", () -> presentSeconds(scheduler.stats().holdback(), reason))
          .description("For how long goroutines have now been held back, or 0")
          .baseUnit("seconds")
          .tags(labels)
          .register(registry);
      FunctionCounter.builder(
              "heddle.holdback",
              scheduler,
              measured -> measured.stats().holdback().totalSeconds().getOrDefault(reason, 0.0))
          .description("Time for which goroutines were held back")
          .baseUnit("seconds")
          .tags(labels)
          .register(registry);
    }
  }

  private static double presentSeconds(Holdback holdback, Reason reason) {
    return holdback.reason() == reason ? holdback.seconds() : 0;
  }

  /** These meters describe the whole JVM, so only the global scheduler's binder has them. */
  private void bindProcess(MeterRegistry registry) {
    Gauge.builder("heddle.virtual.threads.live", Diagnostics::countVirtualThreads)
        .description("Virtual threads that have started and not ended, parked ones included")
        .tags(tags)
        .register(registry);
    Gauge.builder("heddle.threads.deadlocked", () -> Diagnostics.findDeadlockedThreads().size())
        .description("Threads, virtual or not, in a cycle of locks")
        .tags(tags)
        .register(registry);
    for (Feature feature : Diagnostics.features()) {
      Gauge.builder("heddle.feature.active", () -> isActive(feature.name()) ? 1 : 0)
          .description("1 while this part of the agent is active")
          .tags(tags.and("feature", feature.name()))
          .register(registry);
    }
  }

  private static boolean isActive(String name) {
    return Diagnostics.features().stream()
        .anyMatch(feature -> feature.active() && feature.name().equals(name));
  }

  /** Micrometer takes no ready-made histogram, so each cumulative bucket is a counter. */
  private void bindDelay(MeterRegistry registry) {
    FunctionTimer.builder(
            "heddle.scheduling.delay",
            scheduler,
            measured -> measured.stats().schedulingDelay().count(),
            measured -> measured.stats().schedulingDelay().totalSeconds(),
            TimeUnit.SECONDS)
        .description("How long runnable goroutines waited for a processor")
        .tags(tags)
        .register(registry);
    for (int bucket = 0; bucket < Histogram.BUCKETS; bucket++) {
      int included = bucket + 1;
      String bound =
          included == Histogram.BUCKETS
              ? "+Inf"
              : BigDecimal.valueOf(Histogram.upperBound(bucket).toNanos(), 9)
                  .stripTrailingZeros()
                  .toPlainString();
      counter(
          registry,
          "scheduling.delays",
          tags.and(Tag.of("le", bound)),
          "Scheduling delays of at most le seconds",
          stats ->
              stats.schedulingDelay().counts().stream()
                  .limit(included)
                  .mapToLong(Long::longValue)
                  .sum());
    }
  }

  /** A counter holds the scheduler only weakly, so the gauges hold it strongly for both. */
  private void gauge(
      MeterRegistry registry, String name, String description, ToLongFunction<Stats> value) {
    Gauge.builder(
            "heddle." + name, scheduler, measured -> (double) value.applyAsLong(measured.stats()))
        .strongReference(true)
        .description(description)
        .tags(tags)
        .register(registry);
  }

  private void counter(
      MeterRegistry registry,
      String name,
      Tags labels,
      String description,
      ToLongFunction<Stats> value) {
    FunctionCounter.builder(
            "heddle." + name, scheduler, measured -> (double) value.applyAsLong(measured.stats()))
        .description(description)
        .tags(labels)
        .register(registry);
  }
}
