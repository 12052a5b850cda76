package dev.heddle.diag;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.dump.NewGoroutines;
import dev.heddle.internal.diag.dump.UncaughtFailures;
import dev.heddle.internal.diag.dump.UncaughtFailures.Failure;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Fails a test that leaves goroutines behind, or whose goroutines throw. It works with any test
 * framework:
 *
 * {@snippet :
 * try (var unused = LeakCheck.start()) {
 *   service.handle(request);
 * }
 * }
 *
 * <p>It sees the goroutines of the whole JVM, so tests that use it must not run in parallel. The
 * idle goroutines of a pool do not count.
 *
 * <p>While it is open it is the default handler of uncaught exceptions, and passes each on to the
 * one before it. So it does not see what a goroutine with a handler of its own throws.
 */
public final class LeakCheck implements AutoCloseable {
  private static final long LOOK_NANOS = 5_000_000;
  private static final int MOST_SUPPRESSED = 20;

  private final Duration grace;
  private final NewGoroutines newGoroutines = new NewGoroutines();
  private final UncaughtFailures failures = UncaughtFailures.collect(newGoroutines::include);

  private LeakCheck(Duration grace) {
    this.grace = grace;
  }

  /** As {@link #start(Duration)}, with a grace of one second. */
  public static LeakCheck start() {
    return start(Duration.ofSeconds(1));
  }

  /**
   * Notes which goroutines exist now.
   *
   * @param grace how long {@link #close} gives later ones to end
   * @throws IllegalStateException if goroutines cannot run, or {@code jdk.trackAllThreads} is false
   */
  public static LeakCheck start(Duration grace) {
    Objects.requireNonNull(grace, "grace");
    SchedulerCore.requireAvailable();
    if (!ThreadInspection.tracksAll()) {
      throw new IllegalStateException("leaks cannot be seen with -Djdk.trackAllThreads=false");
    }
    return new LeakCheck(grace);
  }

  /**
   * Returns as soon as every goroutine started since {@link #start} has ended.
   *
   * @throws AssertionError if some outlast the grace, with their stacks; they are left as they are.
   *     It is also thrown if any threw, with the first exception as its cause.
   */
  @Override
  public void close() {
    String leaked;
    List<Failure> thrown;
    try {
      leaked = awaitNewGoroutines();
    } finally {
      thrown = failures.stop();
    }
    if (!thrown.isEmpty()) {
      throw report(thrown, leaked);
    } else if (leaked != null) {
      throw new AssertionError(leaked);
    }
  }

  /** Returns null once the new goroutines have ended, or describes those that outlast the grace. */
  private @Nullable String awaitNewGoroutines() {
    long deadline = Clock.after(grace);
    boolean interrupted = false;
    try {
      while (newGoroutines.anySurvive()) {
        if (Clock.now() >= deadline) {
          return newGoroutines.describeSurvivors();
        }
        interrupted |= Thread.interrupted();
        LockSupport.parkNanos(LOOK_NANOS);
      }
      return null;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static AssertionError report(List<Failure> thrown, @Nullable String leaked) {
    Failure first = thrown.getFirst();
    String message =
        Text.format(
            "goroutine %s threw %s%s%s",
            first.thread(),
            Text.escape(first.thrown().toString()),
            thrown.size() == 1
                ? ""
                : ", and " + Text.count(thrown.size() - 1, "more failure") + " followed",
            leaked == null ? "" : "\n" + leaked);
    var error = new AssertionError(message, first.thrown());
    thrown.stream()
        .skip(1)
        .limit(MOST_SUPPRESSED)
        .map(Failure::thrown)
        .forEach(error::addSuppressed);
    return error;
  }
}
