package dev.heddle.micrometer;

import dev.heddle.Histogram;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.math.BigDecimal;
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

  /** For the global scheduler, with the tag {@code scheduler=global}. */
  public HeddleMetrics() {
    this(Scheduler.global(), "global");
  }

  /** For any scheduler, with its {@code name} as the tag {@code scheduler}. */
  public HeddleMetrics(Scheduler scheduler, String name) {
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

  /** The gauges hold the scheduler strongly, and so keep the counters, which cannot, alive. */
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
