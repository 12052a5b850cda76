package dev.heddle.internal.sched;

import dev.heddle.internal.os.ThreadProbe;
import org.jspecify.annotations.Nullable;

/** Sysmon's notes on one run of one goroutine. Used by sysmon alone. */
final class Stall {
  /** A sample that took longer than this may have spanned a pause of the whole JVM. */
  private static final long TRUSTED_SAMPLE_NANOS = 1_000_000;

  private static final long LONGEST_SAMPLE_GAP_NANOS = 4_000_000;

  @Nullable Worker worker;
  long progress;

  /** When the run was first seen. */
  long since;

  /** When it was first asked to yield, or 0. */
  long requestedAt;

  /** When it was last reported for escalation, or 0. */
  long escalatedAt;

  /** What the last sample said. */
  boolean blocked;

  private long nextSampleAt;
  private boolean sawRunning;
  private boolean doubted;

  /** Looks at a processor's holder, and returns whether it is in the same run as last time. */
  boolean observe(@Nullable Worker holder, long now) {
    long seen = holder == null ? 0 : holder.progress;
    if (holder == worker && seen == progress) {
      return holder != null;
    }
    worker = holder;
    progress = seen;
    since = now;
    requestedAt = 0;
    escalatedAt = 0;
    blocked = false;
    nextSampleAt = 0;
    sawRunning = false;
    doubted = false;
    return false;
  }

  /** A copy that goes on following the run after its processor is taken. */
  Stall detach() {
    var copy = new Stall();
    copy.worker = worker;
    copy.progress = progress;
    copy.since = since;
    copy.requestedAt = requestedAt;
    copy.escalatedAt = escalatedAt;
    copy.blocked = blocked;
    copy.sawRunning = sawRunning;
    return copy;
  }

  /** Asks the kernel whether the worker is blocked, less often the longer it has computed. */
  void sample(long now) {
    ThreadProbe probe = worker == null ? null : worker.probe;
    if (probe != null && now >= nextSampleAt) {
      long start = System.nanoTime();
      boolean asleep = probe.isBlocked(now, now - since);
      boolean slow = System.nanoTime() - start > TRUSTED_SAMPLE_NANOS;
      // Around a pause of the JVM every worker looks asleep, so such a sample needs a second.
      boolean doubtful = asleep && !doubted && !blocked && (slow || sawRunning);
      doubted = doubtful;
      sawRunning |= !asleep;
      if (doubtful) {
        return;
      }
      blocked = asleep;
      nextSampleAt = now + Math.min((now - since) / 2, LONGEST_SAMPLE_GAP_NANOS);
    }
  }
}
