package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.DirectMemory;
import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.ThreadProbe;
import dev.heddle.internal.os.TimerSlack;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.poll.EventBatch;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.Counters;
import dev.heddle.internal.sched.observe.DelaySampler;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.sched.queue.RunNextPace;
import dev.heddle.internal.sched.queue.RunQueue;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * An OS thread that runs goroutines (Go's M).
 *
 * <p>States: <i>running</i> a goroutine or <i>searching</i> for one, with a processor; still in a
 * goroutine without one, as its {@link Run} tells; <i>idle</i>, in {@link IdleWorkers};
 * <i>retired</i>.
 *
 * <p>Invariant: only a worker with a processor keeps tasks in its queue. Whoever takes the
 * processor then empties the queue, and the worker reads {@link #processor} after each push, so one
 * of the two moves every task to the global queue. Sysmon fetches one that both missed in a
 * reserved {@code runnext}.
 */
public final class Worker extends Carrier implements IdleWorkers.Member {
  private static final VarHandle PROCESSOR =
      Handles.field(MethodHandles.lookup(), "processor", Processor.class);
  private static final VarHandle PROGRESS =
      Handles.field(MethodHandles.lookup(), "progress", long.class);

  final SchedulerCore core;
  final RunQueue queue = new RunQueue(RunQueue.CAPACITY);

  /**
   * Goroutines that yielded behind a crowd in the global queue, and go there in one batch: at the
   * worker's rounds, when its own queue is empty, or when sysmon finds it in a long run.
   */
  final RunQueue yielded = new RunQueue(RunQueue.CAPACITY / 2);

  final EventBatch events = new EventBatch();
  final Counters counters = new Counters();
  final Run run = new Run(this);
  final Stall stall = new Stall(this);
  final Checkpoint checkpoint;
  final Search search;
  private final RunNextPace pace = new RunNextPace(queue);
  private final DelaySampler delays = new DelaySampler();

  /** Set by this worker; cleared, atomically, by it or by sysmon. */
  private volatile @Nullable Processor processor;

  /** Set by whoever takes this worker off the idle list; cleared by this worker. */
  private volatile @Nullable Processor granted;

  /**
   * Advances when a goroutine stops, or a processor comes or is given up. Written by this worker.
   */
  volatile long progress = 1;

  /** Written by this worker, once, before it holds a processor. */
  @Nullable ThreadProbe probe;

  /** The task being run. Written by this worker; others read it as a hint. */
  @Nullable Runnable current;

  /** The armed checks until the next look. The bridge counts it down, and sysmon may zero it. */
  int countdown;

  /** Where the present strip of an armed loop ends. The bridge sets it, and sysmon may clear it. */
  int stripEnd;

  Worker(SchedulerCore core, String name, Processor first) {
    super(name);
    this.core = core;
    this.granted = first;
    this.checkpoint = new Checkpoint(this);
    this.search = new Search(this);
  }

  /** The worker beneath the caller, if any. */
  static @Nullable Worker carrier() {
    return JdkThreads.carrier() instanceof Worker worker ? worker : null;
  }

  /** The index of the caller's processor, or -1. It is a hint, which may change at any moment. */
  public static int processorIndex() {
    Worker worker = carrier();
    return worker == null ? -1 : worker.heldIndex();
  }

  @Override
  public int heldIndex() {
    Processor held = processor;
    return held == null ? -1 : held.index;
  }

  @Override
  public @Nullable Runnable task() {
    return current;
  }

  @Override
  public long progress() {
    return progress;
  }

  @Override
  public boolean isPreempted() {
    return run.state.isStopped();
  }

  @Override
  public String schedulerName() {
    return core.name;
  }

  @Override
  public int schedulerProcs() {
    return core.idle.procs();
  }

  @Nullable Processor processor() {
    return processor;
  }

  @Override
  public void run() {
    if (Thread.currentThread() != this) {
      throw new IllegalCallerException("a worker runs only on its own thread");
    }
    for (boolean retired = false; !retired; ) {
      try {
        if (probe == null) {
          core.workers.arrive(this);
          TimerSlack.tighten();
          probe = ThreadProbe.ofCurrentThread();
        }
        acceptGrant();
        schedule();
        retired = !IdleWait.await(this);
      } catch (Throwable failure) {
        Warnings.survive(failure);
      }
    }
    core.workers.depart(this);
    core.sysmon.wake();
  }

  /** Runs goroutines until there is none or the processor is gone, then joins the idle list. */
  private void schedule() {
    for (Processor held; (held = processor) != null; ) {
      Runnable task = search.next(held);
      if (task == null) {
        search.countRuns(held, Clock.now());
        break;
      }
      if (processor == null) { // Taken during the search, which may have filled the queue since.
        evacuate();
        core.idle.wakeOne();
      }
      dispatch(task);
    }
    evacuate();
    Processor released = takeProcessor();
    endLongRun(); // Sysmon may have taken the search for a run.
    core.idle.enter(this, released);
    Events.switched(this); // After that fence, so that no trace's span stays open.
    search.stopSpinning();
    core.wakeIfWorkWaits();
  }

  private void dispatch(Runnable task) {
    if (task instanceof DelaySampler.Timed timed) {
      counters.countDelay(Clock.now() - timed.queuedAt(), timed.weight());
      Events.caused(this, timed.cause());
      task = timed.task();
    }
    current = task;
    run.hasWokenAnother = false;
    run.isFirst = Tasks.isNew(task);
    run.source = core.notesSources && !run.isFirst ? Tasks.sourceOf(task) : 0;
    countdown = Tuning.FIRST_COUNTDOWN;
    counters.dispatches++;
    try {
      Events.switched(this);
      task.run();
    } finally {
      current = null;
      pace.endDispatch();
      advance();
      if (run.isFromBacklog) {
        countIfShort();
      }
      endLongRun();
      Events.switched(this);
    }
    Preemption.noteLockWaiter(task);
  }

  private void advance() {
    PROGRESS.setOpaque(this, progress + 1); // A fence here would be a twentieth of a switch.
  }

  /**
   * Tells admission what a burst is like, or while none waits, what the next is likely to be. On
   * busy cores sysmon can overlook a long run.
   */
  private void countIfShort() {
    run.isFromBacklog = false;
    Processor held = processor;
    if (held != null
        && (run.isFromBurst || !core.backlog.has(Admission.BURST))
        && run.state == LongRun.State.SHORT
        && Clock.now() - run.takenAt < core.longRuns.probation.longest) {
      held.shortFirstRuns += run.isFirst ? 1 : 0;
      held.shortLaterRuns += run.isFirst ? 0 : 1;
    }
  }

  private void endLongRun() {
    if (run.state != LongRun.State.SHORT) {
      core.longRuns.changeOwn(run, LongRun.State.SHORT);
      search.hastenRounds();
      quantum.setOwn(Tuning.WORKER_QUANTUM);
      Processor held = processor;
      if (held != null) {
        held.share.countLong(Clock.now());
      }
    }
  }

  /** Starts the count of what a long run allocates. Doing so for each run would cost too much. */
  void noteAllocated() {
    run.allocatedBefore = ThreadUsage.allocatedBytes(this);
    run.directBefore = DirectMemory.inUse();
  }

  /** Gives up the processor, to a parked run for a turn that it is owed. */
  void lendProcessor(long nanos) {
    evacuate();
    Processor lent = takeProcessor();
    if (lent != null && !core.longRuns.tryResume(lent, nanos)) {
      core.idle.release(lent);
    }
  }

  /** Queues a task that this worker's goroutine, timers or poll made runnable (newproc, ready). */
  void submit(Runnable submitted) {
    Runnable running = current;
    Runnable task = delays.mark(submitted);
    run.hasWokenAnother = running != null;
    if (submitted == running && Thread.currentThread() == this) {
      requeue(task);
    } else if (processor == null) {
      core.inject(task);
    } else if (running == null) {
      // The search that fired the timer or polled signals once for the batch.
      if (!queue.offer(task)) {
        core.global.add(task);
      }
    } else {
      boolean displaced = queue.pushNext(task, core.global);
      if (processor == null) {
        evacuate();
        core.idle.wakeOne();
      } else if (displaced || !queue.nextIsReserved) {
        core.idle.wakeOne();
      }
      pace.notePush();
    }
  }

  /** The goroutine that has just stopped yielded, or was woken as it parked. */
  private void requeue(Runnable task) {
    if (core.longRuns.stopped > 0 && Tasks.hasYielded(DelaySampler.unwrap(task))) {
      search.noteYield();
    }
    if (processor == null) {
      core.inject(task);
    } else {
      append(task);
      if (queue.size() > 1 || !core.global.isEmpty()) {
        core.idle.wakeOne();
      }
    }
  }

  /** Queues behind everything that already waits for this worker. */
  void append(Runnable task) {
    int crowd = core.global.size();
    if (crowd >= yielded.capacity() ? !yielded.offer(task) : crowd > 0 || !queue.offer(task)) {
      core.global.add(task);
    }
  }

  /** Moves the tasks of this worker to where others find them without it. Any thread may. */
  void evacuate() {
    core.global.absorbAll(queue);
    core.global.absorbAll(yielded);
  }

  @Override
  public boolean isWatching() {
    return core.watch.isHeldBy(this);
  }

  @Override
  public void grant(Processor idle) {
    granted = idle;
    if (isWatching()) {
      core.watch.wake();
    }
    wake();
  }

  boolean isGranted() {
    return granted != null;
  }

  private void acceptGrant() {
    Processor arrived = granted;
    if (arrived != null) {
      granted = null;
      search.startAsSpinner();
      install(arrived);
    }
  }

  void install(Processor acquired) {
    advance();
    search.restartRounds(acquired);
    noteAllocated();
    hold(acquired);
    quantum.setOwn(Tuning.WORKER_QUANTUM);
  }

  /** Goes on with the present run, on a new processor. */
  void hold(Processor acquired) {
    acquired.holder = this;
    processor = acquired;
    core.sysmon.wake();
  }

  /** Takes this worker's processor, if it still has one. Sysmon may call it too. */
  @Nullable Processor takeProcessor() {
    var taken = (Processor) PROCESSOR.getAndSet(this, (Processor) null);
    if (taken != null) {
      taken.holder = null;
    }
    return taken;
  }

  /**
   * Gives up the calling goroutine's processor before a call that blocks (entersyscall_handoff).
   * Returns whether {@link #endBlocking} must follow.
   */
  public static boolean beginBlocking() {
    Worker worker = carrier();
    if (worker == null
        || Thread.currentThread() == worker
        || worker.run.state == LongRun.State.ANNOUNCED) {
      return false;
    }
    StackRoom.requireForNativeCall();
    worker.core.longRuns.changeOwn(worker.run, LongRun.State.ANNOUNCED);
    Processor held = worker.takeProcessor();
    if (held != null) {
      worker.counters.voluntaryHandOffs++;
      worker.core.handOff(worker, held);
    }
    worker.advance();
    return true;
  }

  /**
   * Takes an idle processor after {@link #beginBlocking} (exitsyscall).
   *
   * @param queue whether to queue for one if none is idle, and not run on under sysmon's eye
   */
  public static void endBlocking(boolean queue) {
    Worker worker = carrier();
    if (worker == null || worker.run.state != LongRun.State.ANNOUNCED) {
      return;
    }
    StackRoom.require();
    LongRuns runs = worker.core.longRuns;
    Processor idle = worker.core.idle.tryAcquire();
    runs.changeOwn(worker.run, idle != null ? LongRun.State.SHORT : LongRun.State.BLOCKED);
    if (idle != null) {
      worker.install(idle);
      Events.switched(worker);
    } else if (queue) {
      Thread.yield();
    }
  }
}
