package dev.heddle.internal.os;

import dev.heddle.internal.jdk.LocklessFile;
import dev.heddle.internal.jdk.ThreadUsage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells whether one OS thread is asleep in the kernel. One other thread at a time may ask. */
public abstract class ThreadProbe {
  static final Path OWN_FOLDER = Path.of("/proc/thread-self");
  private static final boolean HAS_PROC = Files.isSymbolicLink(OWN_FOLDER);

  /** How long a thread must seem idle, where its state cannot be read. */
  private static final long UNCERTAIN_NANOS = 10_000_000;

  /** A probe of the calling platform thread. */
  public static ThreadProbe ofCurrentThread() {
    if (HAS_PROC) {
      try {
        return new ByState("/proc/" + Files.readSymbolicLink(OWN_FOLDER));
      } catch (IOException unreadable) {
        // The CPU clock serves instead.
      }
    }
    return new ByClock(Thread.currentThread());
  }

  /**
   * Whether the thread is blocked, rather than computing or waiting for a core.
   *
   * @param now a monotonic time in nanoseconds
   * @param stalledNanos how long the thread has shown no progress
   */
  public abstract boolean isBlocked(long now, long stalledNanos);

  /** Reads the state letter, which follows the last parenthesis of {@code stat}: see proc(5). */
  private static final class ByState extends ThreadProbe {
    private final String stat;

    /** Holds the thread id, a name of at most 15 bytes and the state; only digits follow. */
    private final byte[] start = new byte[48];

    ByState(String folder) {
      stat = folder.concat("/stat");
    }

    @Override
    public boolean isBlocked(long now, long stalledNanos) {
      try {
        for (int index = LocklessFile.read(stat, start) - 3; index >= 0; index--) {
          if (start[index] == ')') {
            return start[index + 2] != 'R';
          }
        }
      } catch (IOException outOfDescriptors) {
        // Guess below, on the side of progress.
      }
      return stalledNanos >= UNCERTAIN_NANOS;
    }
  }

  private static final class ByClock extends ThreadProbe {
    private final Thread thread;
    private long cpuTime = -1;
    private long advancedAt;

    ByClock(Thread thread) {
      this.thread = thread;
    }

    @Override
    public boolean isBlocked(long now, long stalledNanos) {
      long reading = ThreadUsage.cpuTime(thread);
      if (reading != cpuTime) {
        cpuTime = reading;
        advancedAt = now;
      }
      return Math.min(now - advancedAt, stalledNanos) >= UNCERTAIN_NANOS;
    }
  }
}
