package dev.heddle.internal.config;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * What a scheduler is made with.
 *
 * @param procs the number of processors, or {@link #FOLLOW_MACHINE}
 */
public record Settings(
    int procs, int maxThreads, CapSource capSource, Duration slice, PollerKind poller) {
  /** As many processors as the machine or container allows, also when that changes. */
  public static final int FOLLOW_MACHINE = 0;

  /** The most processors of one scheduler. */
  public static final int MAX_PROCS = 4096;

  static final Duration MINIMUM_SLICE = Duration.ofMillis(1);
  private static final long LONGEST_SLICE_NANOS = TimeUnit.DAYS.toNanos(365);

  /** The back end that waits for sockets. */
  public enum PollerKind {
    EPOLL,
    NIO
  }

  /** Who chose the cap on workers. */
  public enum CapSource {
    /** Nobody did, and threads past the first few hundred are started slowly. */
    DEFAULT,
    /** A setting of Heddle's did, and threads up to the cap start as fast as they are needed. */
    HEDDLE,
    /** The JDK's {@code maxPoolSize} did. It bounds the processors too, and no warning marks it. */
    JDK
  }

  /** A copy with a fixed number of processors. */
  public Settings withProcs(int count) {
    if (count < 1 || count > MAX_PROCS) {
      throw new IllegalArgumentException("procs must be from 1 to " + MAX_PROCS + ", not " + count);
    }
    return new Settings(count, maxThreads, capSource, slice, poller);
  }

  /** A copy with a cap on worker threads. */
  public Settings withMaxThreads(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("maxThreads must be at least 1, not " + count);
    }
    return new Settings(procs, count, CapSource.HEDDLE, slice, poller);
  }

  /** A copy with a time slice, raised to the shortest that sysmon can keep. */
  public Settings withSlice(Duration length) {
    boolean tooShort = Objects.requireNonNull(length, "slice").compareTo(MINIMUM_SLICE) < 0;
    return new Settings(procs, maxThreads, capSource, tooShort ? MINIMUM_SLICE : length, poller);
  }

  /** A copy with another back end for sockets. */
  public Settings withPoller(PollerKind kind) {
    return new Settings(procs, maxThreads, capSource, slice, kind);
  }

  /** The number of processors as of now. */
  public int resolveProcs() {
    int most = capSource == CapSource.JDK ? maxThreads : Integer.MAX_VALUE;
    return procs != FOLLOW_MACHINE
        ? procs
        : Math.min(Runtime.getRuntime().availableProcessors(), most);
  }

  /** The slice, cut so that sums of times cannot overflow. */
  public long sliceNanos() {
    return Math.min(TimeUnit.NANOSECONDS.convert(slice), LONGEST_SLICE_NANOS);
  }
}
