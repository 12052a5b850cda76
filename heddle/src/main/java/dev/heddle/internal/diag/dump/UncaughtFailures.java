package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Collects what some threads throw, by standing in as the JVM's default handler of uncaught
 * exceptions. Every failure still goes where it would have gone. It is <i>collecting</i> until
 * {@link #stop}, and afterwards only passes failures on, for a later handler that still calls it.
 */
public final class UncaughtFailures implements Thread.UncaughtExceptionHandler {
  /** What one thread threw, with the thread's label. */
  public record Failure(String thread, Throwable thrown) {}

  private final Predicate<Thread> isWatched;
  private final Thread.@Nullable UncaughtExceptionHandler previous =
      Thread.getDefaultUncaughtExceptionHandler();

  /** Each failing thread adds to it. */
  private final Queue<Failure> failures = new ConcurrentLinkedQueue<>();

  /** Written by {@link #stop}. */
  private volatile boolean stopped;

  private UncaughtFailures(Predicate<Thread> isWatched) {
    this.isWatched = isWatched;
  }

  /** Starts collecting the failures of the threads that {@code isWatched} accepts. */
  public static UncaughtFailures collect(Predicate<Thread> isWatched) {
    var collector = new UncaughtFailures(isWatched);
    Thread.setDefaultUncaughtExceptionHandler(collector);
    return collector;
  }

  @Override
  public void uncaughtException(Thread thread, Throwable thrown) {
    if (!stopped && isWatched.test(thread)) {
      failures.add(new Failure(Text.label(thread), thrown));
    }
    if (previous != null) {
      previous.uncaughtException(thread, thrown);
    } else {
      System.err.print("Exception in thread " + Text.quote(thread.getName()) + " ");
      thrown.printStackTrace(System.err);
    }
  }

  /** Puts the earlier handler back, unless another has been set since, and returns the failures. */
  public List<Failure> stop() {
    stopped = true;
    if (Thread.getDefaultUncaughtExceptionHandler() == this) {
      Thread.setDefaultUncaughtExceptionHandler(previous);
    }
    return List.copyOf(failures);
  }
}
