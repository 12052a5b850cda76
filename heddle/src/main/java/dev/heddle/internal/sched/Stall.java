package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.ThreadProbe;
import dev.heddle.internal.sched.observe.Observation;
import dev.heddle.internal.sched.observe.Offence;
import dev.heddle.internal.sched.policy.Tuning;

/** Sysmon's notes on one worker's run. Sysmon writes them; others read the time as a hint. */
final class Stall {
  private final Worker worker;

  long progress;

  /** When the run was first seen. */
  long since;

  /** Whether the last sample found the thread asleep in the kernel. */
  boolean blocked;

  /** The time that it has spent on a core since it was first sampled, or last blocked. */
  long computed;

  /** Whether it has just been sampled, and computed for a while since before with no look. */
  boolean computedUnchecked;

  /** When a sample last found it awake. */
  long awakeAt;

  private long sampledAt;
  private long nextSampleAt;
  private long cpuTime;
  private boolean sawRunning;
  private boolean doubted;
  private boolean reported;

  Stall(Worker worker) {
    this.worker = worker;
  }

  /** Returns whether the worker is in the same run as last time. */
  boolean observe(long now) {
    long seen = worker.progress;
    if (seen == progress) {
      return true;
    }
    progress = seen;
    since = now;
    awakeAt = now;
    blocked = false;
    computed = 0;
    sampledAt = 0;
    nextSampleAt = 0;
    sawRunning = false;
    doubted = false;
    reported = false;
    return false;
  }

  /** Lets the first sample of a run tell already how much it has computed. */
  void startClock(long now) {
    if (sampledAt == 0) {
      sampledAt = now;
      cpuTime = ThreadUsage.cpuTime(worker);
    }
  }

  /** Asks the kernel what the thread does, less often the longer it has run. */
  void sample(long now) {
    ThreadProbe probe = worker.probe;
    computedUnchecked = false;
    if (probe == null || now < nextSampleAt) {
      return;
    }
    long before = cpuTime;
    cpuTime = ThreadUsage.cpuTime(worker);
    long used = sampledAt == 0 ? 0 : cpuTime - before;
    boolean busy = used > (now - sampledAt) / 8; // It may share its core.
    computedUnchecked = busy && worker.checkpoint.lookedAt < sampledAt;
    sampledAt = now;
    long start = System.nanoTime();
    boolean asleep = (blocked && used == 0) || (!busy && probe.isBlocked(now, now - since));
    boolean slow = System.nanoTime() - start > Tuning.TICK;
    // Around a pause of the JVM every worker looks asleep, so such a sample needs a second.
    doubted = asleep && !doubted && !blocked && (slow || sawRunning);
    sawRunning |= !asleep;
    if (!doubted) {
      blocked = asleep;
      awakeAt = asleep ? awakeAt : now;
      computed = asleep ? 0 : computed + used;
      nextSampleAt = now + Math.min((now - since) / 2, Tuning.SAMPLE_PERIOD / 2);
    }
  }

  /** Tells the diagnostics of the run, once. */
  void report(Offence.Kind kind, long now) {
    if (!reported) {
      reported = true;
      Observation.report(kind, worker, progress, now - since);
    }
  }

  /** The run has been stopped on purpose, which says nothing of what it will do next. */
  void skip() {
    blocked = false;
  }
}
