package dev.heddle.internal.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.heddle.internal.jdk.LocklessFile;
import java.io.IOException;
import java.lang.management.ManagementFactory;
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
    return new ByClock(Thread.currentThread().threadId());
  }

  /**
   * Whether the thread is blocked, rather than computing or waiting for a core.
   *
   * @param now a monotonic time in nanoseconds
   * @param stalledNanos how long the thread has shown no progress
   */
  public abstract boolean isBlocked(long now, long stalledNanos);

  /**
   * The nanoseconds that the thread had spent on a core at the kernel's last tick, or 0 if the
   * system does not say. Any thread may ask. {@code ThreadMXBean} is exact, but beside a crowd of
   * spinners it takes a quarter of a second to load.
   */
  public long cpuTime() {
    return 0;
  }

  /** Reads the state letter, which follows the last parenthesis of {@code stat}: see proc(5). */
  private static final class ByState extends ThreadProbe {
    private final String stat;
    private final String schedulerStat;

    /** Holds the thread id, a name of at most 15 bytes and the state; only digits follow. */
    private final byte[] start = new byte[48];

    ByState(String folder) {
      stat = folder.concat("/stat");
      schedulerStat = folder.concat("/schedstat");
    }

    @Override
    public long cpuTime() {
      var line = new byte[24];
      try {
        String text = new String(line, 0, LocklessFile.read(schedulerStat, line), US_ASCII);
        return Long.parseLong(text, 0, text.indexOf(' '), 10);
      } catch (IOException absent) {
        return 0;
      }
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
    private final long threadId;
    private long cpuTime = -1;
    private long advancedAt;

    ByClock(long threadId) {
      this.threadId = threadId;
    }

    @Override
    public boolean isBlocked(long now, long stalledNanos) {
      long reading = ManagementFactory.getThreadMXBean().getThreadCpuTime(threadId);
      if (reading != cpuTime) {
        cpuTime = reading;
        advancedAt = now;
      }
      return Math.min(now - advancedAt, stalledNanos) >= UNCERTAIN_NANOS;
    }
  }
}
