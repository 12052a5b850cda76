package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Handles;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.os.ThreadProbe;
import dev.heddle.internal.os.TimerSlack;
import dev.heddle.internal.timer.Clock;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An OS thread that runs goroutines (Go's M).
 *
 * <p>States: <i>running</i> a goroutine or <i>searching</i> for one, with a processor;
 * <i>detached</i>, still in a goroutine after losing the processor; <i>idle</i>, in {@link
 * IdleWorkers}; <i>retired</i>.
 *
 * <p>Invariant: only a worker with a processor keeps tasks in its queue. Whoever takes the
 * processor then empties the queue, and the worker reads {@link #processor} after each push, so one
 * of the two moves every task to the global queue. Sysmon fetches one that both missed in a
 * reserved {@code runnext}.
 */
public final class Worker extends RuntimeThread implements IdleWorkers.Member {
  private static final VarHandle PROCESSOR =
      Handles.field(MethodHandles.lookup(), "processor", Processor.class);
  private static final VarHandle PROGRESS =
      Handles.field(MethodHandles.lookup(), "progress", long.class);

  final SchedulerCore core;
  final RunQueue queue = new RunQueue(RunQueue.CAPACITY);
  final Counters counters = new Counters();
  final Slice slice;
  private final Search search;
  private final HandOffPace pace = new HandOffPace(queue);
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

  /** The last run whose processor sysmon took. Written by sysmon; others read it as a hint. */
  @Nullable Stall detachedRun;

  /** What the {@link EventSink} keeps for this worker. Written by the sink. */
  public volatile @Nullable Object sinkState;

  Worker(SchedulerCore core, String name, Processor first) {
    super(core, name, null);
    this.core = core;
    this.granted = first;
    this.slice = new Slice(this);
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

  /** The index of this worker's processor, or -1. */
  public int heldIndex() {
    Processor held = processor;
    return held == null ? -1 : held.index;
  }

  /** The task being run, as a hint. */
  public @Nullable Runnable task() {
    return current;
  }

  /** The scheduler that this worker serves. */
  public SchedulerCore core() {
    return core;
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
          core.workforce.arrive(this);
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
    core.workforce.depart(this);
    core.sysmon.wake();
  }

  /** Runs goroutines until there is none or the processor is gone, then joins the idle list. */
  private void schedule() {
    for (Processor held; (held = processor) != null; ) {
      Runnable task = search.next(held);
      if (task == null) {
        break;
      }
      if (processor == null) { // Taken during the search, which may have filled the queue since.
        core.evacuate(queue);
        core.signalWork();
      }
      dispatch(task);
    }
    core.evacuate(queue);
    core.idle.enter(this, takeProcessor());
    // After that fence, so that neither a request nor a trace's open span stays on an idle worker.
    slice.withdrawRequest();
    Events.switched(this);
    search.stopSpinning();
    core.wakeIfWorkWaits();
  }

  private void dispatch(Runnable task) {
    if (task instanceof DelaySampler.Timed timed) {
      counters.countDelay(Clock.now() - timed.queuedAt(), timed.weight());
      task = timed.task();
    }
    current = task;
    counters.dispatches++;
    try {
      Events.switched(this);
      slice.beginRun();
      task.run();
    } finally {
      current = null;
      pace.endDispatch();
      if (slice.isLong()) {
        search.resumeShortWork(slice.endLongRun());
      }
      advance();
      Events.switched(this);
    }
  }

  private void advance() {
    PROGRESS.setOpaque(this, progress + 1); // A fence here would be a twentieth of a switch.
    slice.withdrawRequest();
  }

  /** Queues a task that this worker's goroutine, timers or poll made runnable (newproc, ready). */
  void submit(Runnable submitted) {
    Runnable running = current;
    Runnable task = delays.mark(submitted);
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
        core.evacuate(queue);
        core.signalWork();
      } else if (displaced || !queue.nextIsReserved) {
        core.signalWork();
      }
      pace.handOff();
    }
  }

  /** The goroutine that has just stopped was preempted, yielded, or was woken as it parked. */
  private void requeue(Runnable task) {
    if (slice.requeueIfPreempted(task)) {
      core.idle.wakeOne();
    } else if (processor == null) {
      core.inject(task);
    } else {
      append(task);
      if (queue.size() > 1 || !core.global.isEmpty()) {
        core.signalWork();
      }
    }
  }

  /** Queues behind everything that already waits for this worker. */
  void append(Runnable task) {
    if (!core.global.isEmpty() || !queue.offer(task)) {
      core.global.add(task);
    }
  }

  @Override
  public boolean isWatching() {
    return core.watch.isHeldBy(this);
  }

  @Override
  public void grant(Processor idle) {
    granted = idle;
    if (isWatching()) {
      core.watch.rouse();
    }
    LockSupport.unpark(this);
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
    search.restartRounds();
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
    if (worker == null || Thread.currentThread() == worker) {
      return false;
    }
    StackRoom.require();
    if (worker.core.handOff(worker)) {
      worker.counters.voluntaryHandOffs++;
      worker.advance();
      VarHandle.fullFence();
      worker.slice.withdrawRequest(); // It would otherwise stand for as long as the call blocks.
      return true;
    }
    return false;
  }

  /**
   * Takes an idle processor after {@link #beginBlocking} (exitsyscall).
   *
   * @param queue whether to queue for one if none is idle, and not run on under sysmon's eye
   */
  public static void endBlocking(boolean queue) {
    Worker worker = carrier();
    if (worker == null || worker.processor != null) {
      return;
    }
    StackRoom.require();
    Processor idle = worker.core.idle.tryAcquire();
    if (idle != null) {
      worker.install(idle);
      Events.switched(worker);
    } else if (queue || !worker.core.sysmon.retaker.tryAdopt(worker)) {
      Thread.yield();
    }
  }
}
