package dev.heddle.internal.diag.tool;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.dump.Stack;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.sched.Schedulers;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds out where long runs spend CPU time, by sampling the workers while {@code top} watches. At
 * other times it costs nothing. One thread uses it.
 *
 * <p>A run that two samples find is charged what its worker's CPU clock gained between them. One
 * that a sample finds for the first time is watched for half a millisecond, and if it lasts that
 * long, it is charged for the whole period at the rate that it showed. So runs that are shorter
 * than a period get their due on average.
 */
final class CpuSampler {
  private static final long PERIOD_NANOS = 10_000_000;
  private static final long WATCH_NANOS = 500_000;

  /**
   * The CPU time of long runs.
   *
   * @param nanos for how long they were sampled
   * @param byGoroutine nanoseconds by each goroutine's label
   * @param byMethod nanoseconds by the program's innermost method, whose name is escaped
   */
  record Usage(long nanos, Map<String, Long> byGoroutine, Map<String, Long> byMethod) {}

  /** A worker in a run, which its progress identifies. */
  private record Reading(Carrier worker, long progress, long cpuNanos, long at) {
    static Reading of(Carrier worker) {
      return new Reading(worker, worker.progress(), ThreadUsage.cpuTime(worker), Clock.now());
    }
  }

  private Map<Carrier, Reading> previous = new HashMap<>();
  private Map<String, Long> byGoroutine = new HashMap<>();
  private Map<String, Long> byMethod = new HashMap<>();
  private long sampledNanos;
  private long sampledAt = Clock.now();

  /** Samples for {@code nanos}. */
  void sampleFor(long nanos) {
    long end = Clock.after(nanos);
    for (long left; (left = end - Clock.now()) > 0; ) {
      // The period varies, or it could keep step with the turns that preempted runs take.
      sleep(
          Math.min(
              left, ThreadLocalRandom.current().nextLong(PERIOD_NANOS / 2, 3 * PERIOD_NANOS / 2)));
      sample();
    }
  }

  /** What has been found since the last call. */
  Usage take() {
    var usage = new Usage(sampledNanos, byGoroutine, byMethod);
    byGoroutine = new HashMap<>();
    byMethod = new HashMap<>();
    sampledNanos = 0;
    return usage;
  }

  private void sample() {
    long period = Clock.now() - sampledAt;
    sampledAt += period;
    sampledNanos += period;
    var latest = new HashMap<Carrier, Reading>();
    var firstSeen = new ArrayList<Reading>();
    for (Carrier worker : Schedulers.workers()) {
      if (worker.task() != null) {
        Reading now = Reading.of(worker);
        Reading before = previous.get(worker);
        latest.put(worker, now);
        if (before != null && before.progress == now.progress) {
          charge(now, now.cpuNanos - before.cpuNanos);
        } else {
          firstSeen.add(now);
        }
      }
    }
    previous = latest;
    watch(firstSeen, period);
  }

  private void watch(List<Reading> firstSeen, long period) {
    if (!firstSeen.isEmpty()) {
      sleep(WATCH_NANOS);
    }
    for (Reading first : firstSeen) {
      Reading second = Reading.of(first.worker);
      if (second.progress == first.progress) {
        double rate = (double) (second.cpuNanos - first.cpuNanos) / (second.at - first.at);
        charge(second, (long) (Math.min(rate, 1) * period));
      }
    }
  }

  private void charge(Reading run, long cpuNanos) {
    Thread goroutine = Tasks.threadOf(run.worker.task());
    if (cpuNanos <= 0 || goroutine == null) {
      return;
    }
    StackTraceElement[] frames = ThreadInspection.mountedStack(goroutine);
    if (frames != null && run.worker.progress() == run.progress) {
      byGoroutine.merge(Text.label(goroutine), cpuNanos, Long::sum);
      byMethod.merge(Text.escape(Stack.of(frames).blamedMethod()), cpuNanos, Long::sum);
    }
  }

  private static void sleep(long nanos) {
    Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
    LockSupport.parkNanos(nanos);
  }
}
