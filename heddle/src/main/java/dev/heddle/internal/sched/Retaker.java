package dev.heddle.internal.sched;

import dev.heddle.internal.timer.Clock;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Sysmon's policy for goroutines that keep a processor while others wait (Go's retake). One that is
 * blocked loses the processor. One that computes is asked to yield, then reported for escalation,
 * and once its slice is over loses the processor too and is left to the operating system. Used by
 * sysmon alone.
 */
final class Retaker {
  private static final long ESCALATE_AFTER_NANOS = 1_500_000;
  private static final long ESCALATE_AGAIN_NANOS = 20_000_000;

  /** Past the bound on computing workers, how long every processor must be stuck to free one. */
  private static final long FROZEN_NANOS = 1_000_000_000;

  /** How often runs without a processor are sampled and asked to yield. */
  private static final long DETACHED_ROUND_NANOS = 5_000_000;

  private static final int DETACHED_SAMPLES = 4;

  private final SchedulerCore core;

  /** The runs whose processor was taken. */
  private Stall[] detached = new Stall[16];

  private int detachedCount;
  private int detachedCursor;
  private long detachedRoundAt;
  private boolean detachedAreAsked;
  private long movedAt;

  /** Runs that came back from a blocking call to no processor. Added to by their workers. */
  private final Queue<Stall> adopted = new ConcurrentLinkedQueue<>();

  // Written by sysmon, read by anyone.
  volatile long handOffs;
  private volatile int computingCount;

  /** Whether the last inspection found every processor computing or blocked. */
  boolean allOccupied;

  /** Whether the last inspection found a goroutine that only sysmon would rescue from runnext. */
  boolean sawReservation;

  /** Whether the last inspection found a worker that stood still. */
  boolean sawStall;

  /** When a processor was last taken, a stranded goroutine freed, or a long one seen. */
  long actedAt = Clock.now();

  /** Whether any worker moved since the inspection before. */
  boolean sawProgress;

  Retaker(SchedulerCore core) {
    this.core = core;
  }

  /** The most workers that may compute without a processor. More would slow every pause. */
  int computingBound() {
    return 2 * core.idle.procs() + 16;
  }

  /** Time that the whole JVM stood still counts against nobody. */
  void forgive(long pause) {
    for (Processor processor : core.idle.processors()) {
      processor.stall.since += pause;
      processor.stall.requestedAt += processor.stall.requestedAt == 0 ? 0 : pause;
    }
  }

  /** Looks at every processor. Returns whether one was taken from a blocked worker. */
  boolean inspect(long now) {
    followDetached(now);
    boolean contended = !core.idle.hasCapacity();
    boolean shortOneWaits = contended && core.hasShortWork(true);
    boolean anyWaits = shortOneWaits || (contended && !core.longQueue.isEmpty());
    boolean tookBlocked = false;
    allOccupied = contended;
    sawReservation = false;
    sawProgress = false;
    sawStall = false;
    for (Processor processor : core.idle.processors()) {
      Worker worker = processor.holder;
      Stall stall = processor.stall;
      boolean stalled = stall.observe(worker, now);
      if (worker == null) {
        continue;
      }
      sawStall |= stalled;
      if (worker.slice.isLong() || (stalled && worker.queue.nextIsReserved)) {
        actedAt = now;
      }
      if (!stalled) {
        sawProgress = true;
        movedAt = now;
        sawReservation |= worker.queue.nextIsReserved;
        allOccupied &= worker.slice.isLong();
      } else if (worker.queue.nextIsReserved) {
        worker.queue.nextIsReserved = false;
      }
      if (!anyWaits) {
        worker.slice.withdrawRequest();
      } else if (stalled || worker.slice.isLong()) {
        tookBlocked |= press(stall, worker, stalled, shortOneWaits, now);
      }
    }
    return tookBlocked;
  }

  private boolean press(
      Stall stall, Worker worker, boolean stalled, boolean shortOneWaits, long now) {
    long age = now - stall.since;
    if (Preemption.isInstalled()) {
      boolean due =
          worker.slice.isLong()
              ? worker.slice.mustGiveWay(now, shortOneWaits)
              : age >= core.sliceNanos || (shortOneWaits && age >= core.probationNanos);
      if (due) {
        ask(stall, worker, now);
      }
    }
    if (!stalled) {
      return false;
    }
    stall.sample(now);
    if (stall.blocked) {
      return retake(stall, worker);
    }
    boolean ignoredRequest =
        !Preemption.isInstalled()
            || (stall.requestedAt != 0 && now - stall.requestedAt >= core.sliceNanos / 2);
    if (age >= core.sliceNanos
        && ignoredRequest
        && (computingCount < computingBound() || now - movedAt >= FROZEN_NANOS)) {
      movedAt = now;
      retake(stall, worker);
    }
    return false;
  }

  private static void ask(Stall stall, Worker worker, long now) {
    worker.slice.shortStartedAt = stall.since;
    worker.slice.request(stall.progress);
    if (stall.requestedAt == 0) {
      stall.requestedAt = now;
    } else if (!stall.blocked
        && now - stall.requestedAt >= ESCALATE_AFTER_NANOS
        && (stall.escalatedAt == 0
            || now - stall.escalatedAt
                >= Math.max(ESCALATE_AGAIN_NANOS, (now - stall.since) / 4))) {
      stall.escalatedAt = now;
      Preemption.escalate(worker, stall.progress);
    }
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only sysmon writes it.
  private boolean retake(Stall stall, Worker worker) {
    if (worker.progress != stall.progress || !core.handOff(worker)) {
      return false;
    }
    handOffs++;
    actedAt = Clock.now();
    worker.slice.withdrawRequest();
    follow(worker, stall.detach());
    Offence.Kind kind = stall.blocked ? Offence.Kind.BLOCKED : Offence.Kind.COMPUTING;
    Observation.report(kind, worker, stall.progress, stall.since);
    return true;
  }

  /**
   * Any goroutine may call this: it lets one that has no processor run on until it next stops,
   * unless too many do so already.
   */
  boolean tryAdopt(Worker worker) {
    if (computingCount >= computingBound()) {
      return false;
    }
    var run = new Stall();
    run.observe(worker, Clock.now());
    return adopted.add(run);
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only sysmon writes it.
  private void follow(Worker worker, Stall run) {
    if (detachedCount == detached.length) {
      var grown = new Stall[detachedCount * 2];
      System.arraycopy(detached, 0, grown, 0, detachedCount);
      detached = grown;
    }
    detached[detachedCount++] = run;
    worker.detachedRun = run;
    computingCount += run.blocked ? 0 : 1;
  }

  /**
   * Forgets the detached runs that have ended, and asks the computing ones to yield. A request
   * slows every check in the process, so it stands for one tick in several.
   */
  private void followDetached(long now) {
    for (Stall run = adopted.poll(); run != null; run = adopted.poll()) {
      if (run.worker != null && run.worker.progress == run.progress) {
        follow(run.worker, run);
      }
    }
    if (detachedAreAsked || now >= detachedRoundAt) {
      withdrawFromDetached();
    }
    if (detachedCount == 0 || now < detachedRoundAt) {
      return;
    }
    detachedRoundAt = now + DETACHED_ROUND_NANOS;
    for (int sampled = 0; sampled < Math.min(DETACHED_SAMPLES, detachedCount); sampled++) {
      detachedCursor = (detachedCursor + 1) % detachedCount;
      detached[detachedCursor].sample(now);
    }
    int computing = 0;
    for (int index = detachedCount - 1; index >= 0; index--) {
      Stall stall = detached[index];
      Worker worker = stall.worker;
      if (worker == null || worker.progress != stall.progress) {
        forget(index);
        continue;
      }
      if (!stall.blocked) {
        computing++;
        if (Preemption.isInstalled() && !core.idle.hasCapacity()) {
          detachedAreAsked = true;
          ask(stall, worker, now);
        }
      }
    }
    computingCount = computing;
  }

  /**
   * Lowers the flag for runs that hold no processor, and takes what their hand-off left queued: for
   * want of memory, or in a reserved runnext. Sysmon also calls it before it sleeps.
   */
  void withdrawFromDetached() {
    detachedAreAsked = false;
    for (int index = 0; index < detachedCount; index++) {
      Worker worker = detached[index].worker;
      if (worker != null && worker.processor() == null) {
        worker.slice.withdrawRequest();
        core.evacuate(worker.queue);
      }
    }
  }

  @SuppressWarnings("NullAway") // Slots from the count onward hold null.
  private void forget(int index) {
    detached[index] = detached[--detachedCount];
    detached[detachedCount] = null;
  }
}
