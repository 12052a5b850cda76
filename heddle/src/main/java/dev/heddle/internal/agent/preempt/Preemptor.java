package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.agent.bytecode.Sites;
import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.LongRuns;
import dev.heddle.internal.sched.Preemption;
import dev.heddle.internal.sched.Run;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Schedulers;
import dev.heddle.internal.sched.Worker;
import dev.heddle.internal.sched.observe.AgentFailures;
import dev.heddle.internal.sched.policy.Admission.Pausing;
import dev.heddle.internal.sched.policy.LongRun.State;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The thread that deals with goroutines which compute without a processor. It arms the checks on
 * their stacks, pauses and resumes them in the policy's order, and finds the holders of awaited
 * locks. It starts once goroutines have been running for a moment, since its preparations take a
 * tenth of a second, and far longer beside a crowd of hogs.
 *
 * <p>Only this thread resumes a paused one, so it must never wait for anything that one can hold.
 * It loads and links all that it needs before the first pause, and {@link Pauser} leaves no thread
 * stopped in Heddle's own code or in a class loader.
 */
public final class Preemptor implements Preemption.Preemptor, Runnable, IntConsumer {
  private final Bridge bridge;
  private final RuntimeThread thread = new RuntimeThread("heddle-preemptor", this);

  /** Set by any sysmon, and cleared again if the system refuses the thread. */
  private final AtomicBoolean started = new AtomicBoolean();

  // Written by the thread.
  private volatile Pausing pausing = Pausing.PREPARING;
  private volatile boolean resting;

  // The thread's own.
  private final Arming arming = new Arming();
  private @Nullable Pauser pauser;
  private @Nullable LockHolders lockHolders;
  private long lockScanAt;
  private long releaseAt;
  private List<SchedulerCore> cores = List.of();

  /** What is known of one worker's run. */
  static final class Notes {
    long progress;
    long interval;
    long sampleAt;

    /** What resumes the run while it is paused. */
    long handle;

    /** At which of its stops the run's stack was read, and what that showed. */
    int readAtStop;

    /** At which stop the last scan for lock holders found it. */
    int seenAtStop;

    boolean loadsAClass;
    boolean holdsAMonitor;

    static Notes of(Run run) {
      Notes notes = run.preemptorState instanceof Notes known ? known : new Notes();
      run.preemptorState = notes;
      if (notes.progress != run.worker.progress()) {
        notes.progress = run.worker.progress();
        notes.interval = Tuning.PREEMPTOR_TICK;
        notes.sampleAt = 0;
      }
      return notes;
    }
  }

  /** Makes a preemptor whose thread has yet to start. */
  public Preemptor(Bridge bridge) {
    this.bridge = bridge;
  }

  /** Readies the bridge, before any class gets a check. */
  public void connectChecks() {
    Sites.connect(bridge, Worker.class, this);
  }

  /** The slow path of the check at {@code site}, on the thread that reached it. */
  @Override
  public void accept(int site) {
    Preemption.look(site < 0);
  }

  @Override
  public void start() {
    if (!started.getAndSet(true)) {
      try {
        thread.start();
      } catch (OutOfMemoryError | IllegalThreadStateException refused) {
        pausing = Pausing.NONE;
        started.set(false);
      }
    }
  }

  @Override
  public void wake() {
    thread.wake();
  }

  @Override
  public void keepAwake() {
    if (resting) {
      wake();
    }
  }

  @Override
  public void suggestArming(Run run, long now) {
    if (arming.suggest(run, now)) {
      wake();
    }
  }

  @Override
  public Pausing pausing() {
    return pausing;
  }

  @Override
  public void run() {
    prepare();
    thread.quantum.setOwn(Tuning.SYSMON_QUANTUM);
    long busyAt = Clock.now();
    long usefulAt = busyAt;
    while (true) {
      try {
        long wait = Clock.NEVER;
        long now = Clock.now();
        boolean scansLocks = now >= lockScanAt;
        lockScanAt = scansLocks ? now + Tuning.LOCK_SCAN_PERIOD : lockScanAt;
        // A full heap must not keep the runs that hold it from going on, so this allocates nothing.
        for (int index = 0; index < cores.size(); index++) {
          resume(cores.get(index));
        }
        arming.followSuggestion();
        cores = Schedulers.live();
        boolean wantsChecks = false;
        boolean computes = false;
        boolean nudges = false;
        for (SchedulerCore core : cores) {
          wait = Math.min(wait, serve(core, scansLocks));
          busyAt = Math.max(busyAt, core.longRuns().parkedAt);
          wantsChecks |= core.longRuns().wantsChecks;
          nudges |= now < core.longRuns().nudgeUntil;
          computes |= core.longRuns().active > 0;
        }
        busyAt = Math.max(wait == Clock.NEVER ? busyAt : now, arming.armedAt);
        // Linux may leave a woken sysmon waiting behind a detached run until its next tick, but any
        // other wake-up makes it choose again.
        wait = nudges ? Math.min(wait, Tuning.NUDGE_PERIOD) : wait;
        resting = wait == Clock.NEVER;
        usefulAt = computes && !wantsChecks ? usefulAt : now;
        if (arming.isArmed()
            && (now - usefulAt >= Tuning.STANDSTILL || now - busyAt >= Tuning.DISARM_AFTER)) {
          arming.disarm();
        }
        wait = arming.isArmed() ? Math.min(wait, Tuning.DISARM_PERIOD) : wait;
        thread.awaitWake(this, wait);
      } catch (Throwable failure) {
        Warnings.survive(failure);
      }
    }
  }

  /** Each part is optional: where one cannot be had, computing threads only lose processors. */
  private void prepare() {
    while (true) {
      try {
        arming.prepare();
        lockHolders = new LockHolders();
        var unused = new Notes();
        cores = Schedulers.live();
        pauser = new Pauser(bridge);
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
        continue;
      } catch (UnsupportedOperationException unavailable) {
        // It is right that nothing is paused behind a debugger's back, or where that is unsafe.
        AgentFailures.pauses = unavailable.getMessage();
      } catch (RuntimeException | LinkageError failure) {
        AgentFailures.pauses = failure.toString();
        Warnings.print("threads that reach no check will not be paused: " + failure);
      }
      break;
    }
    pausing = pauser == null ? Pausing.NONE : Pausing.READY;
  }

  /** Returns how long this scheduler can be left alone. */
  private long serve(SchedulerCore core, boolean scansLocks) {
    LongRuns runs = core.longRuns();
    // All at once they might not fit in the heap, and yet none may wait for ever.
    if (!Preemption.isEnabled() && Clock.now() >= releaseAt && runs.hasLastingQueue()) {
      releaseAt = Clock.after(Tuning.STANDSTILL);
      Run released = runs.releaseOne();
      if (released != null && pauser != null) {
        pauser.resume(released);
      }
    }
    if (scansLocks && lockHolders != null && runs.hasLastingQueue()) {
      lockHolders.promote(runs);
      resume(core);
    }
    if (!runs.needsPauses() || !Preemption.isEnabled()) {
      return runs.hasLastingQueue() ? Tuning.LOCK_SCAN_PERIOD : Clock.NEVER;
    }
    // Runs end and arrive meanwhile, so one pass may not settle everything.
    for (int left = Tuning.DETACHED_SAMPLES; left > 0; left--) {
      Run surplus = runs.toPause();
      if (surplus == null) {
        break;
      }
      sample(runs, runs.hasDetachedCrowd() ? onACore(runs, surplus) : surplus, true);
      resume(core);
    }
    for (Run run : runs.all()) {
      State state = run.state;
      if (state.isDetached() && Clock.now() >= Notes.of(run).sampleAt) {
        sample(runs, run, state != State.DETACHED);
      }
    }
    resume(core);
    return Tuning.PREEMPTOR_TICK;
  }

  /**
   * A thread stops only once it is on a core, which in a crowd takes tens of milliseconds. So the
   * one that is there now is paused first, and the policy puts the order right afterwards.
   */
  private static Run onACore(LongRuns runs, Run otherwise) {
    for (Run run : runs.all()) {
      if (run.state == State.DETACHED) {
        long before = ThreadUsage.cpuTime(run.worker);
        if (ThreadUsage.cpuTime(run.worker) != before) {
          return run;
        }
      }
    }
    return otherwise;
  }

  /** Paused and parked runs wait in one order, so either kind may be next. */
  private void resume(SchedulerCore core) {
    while (true) {
      core.wakeIfWorkWaits();
      Run run = pauser == null ? null : core.longRuns().takePaused();
      if (pauser == null || run == null) {
        return;
      }
      pauser.resume(run);
    }
  }

  /** Reads a run's stack, arms the checks on it, and if told to, pauses it. */
  private void sample(LongRuns runs, Run run, boolean pause) {
    Notes notes = Notes.of(run);
    State state = run.state;
    Thread goroutine = Tasks.threadOf(run.worker.task());
    if (!state.isDetached()) {
      return;
    }
    State outcome = pause ? State.UNSTOPPABLE : state;
    StackTraceElement[] stack = null;
    if (goroutine != null && pause && pauser != null) {
      Pauser.Attempt attempt = pauser.pause(runs, run, state, goroutine);
      outcome = attempt.outcome();
      stack = attempt.stack();
    } else if (goroutine != null && runs.wantsChecks) {
      stack = ThreadInspection.mountedStack(goroutine);
    }
    if (outcome != state && outcome != State.PAUSED) {
      runs.change(run, notes.progress, state, outcome);
    }
    long now = Clock.now();
    boolean armed =
        stack != null
            && runs.wantsChecks
            && run.isSilent(now)
            && arming.step(stack, stack.length, now);
    notes.interval =
        armed ? Tuning.ARMING_PERIOD : Math.min(2 * notes.interval, Tuning.LONGEST_RETRY);
    notes.interval = outcome == State.PAUSED ? Tuning.PREEMPTOR_TICK : notes.interval;
    notes.sampleAt = now + (outcome == State.PAUSED ? Tuning.LONGEST_RETRY : notes.interval);
  }
}
