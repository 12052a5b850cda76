package dev.heddle.diag;

import dev.heddle.internal.diag.dump.Newcomers;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;

/**
 * Fails a test that leaves goroutines behind. It works with any test framework:
 *
 * {@snippet :
 * try (var unused = LeakCheck.start()) {
 *   service.handle(request);
 * }
 * }
 *
 * <p>It sees the goroutines of the whole JVM, so tests that use it must not run in parallel. The
 * idle goroutines of a pool do not count.
 */
public final class LeakCheck implements AutoCloseable {
  private static final long LOOK_NANOS = 5_000_000;

  private final Duration grace;
  private final Newcomers newcomers = new Newcomers();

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
   * @throws AssertionError with their stacks, if some outlast the grace; they are left as they are
   */
  @Override
  public void close() {
    long deadline = Clock.after(grace);
    boolean interrupted = false;
    try {
      for (String leaked; (leaked = newcomers.describeSurvivors()) != null; ) {
        if (Clock.now() >= deadline) {
          throw new AssertionError(leaked);
        }
        interrupted |= Thread.interrupted();
        LockSupport.parkNanos(LOOK_NANOS);
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
