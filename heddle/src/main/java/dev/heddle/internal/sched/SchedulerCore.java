package dev.heddle.internal.sched;

import dev.heddle.internal.config.Settings;
import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.jdk.SchedulerPool;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.poll.Poller;
import dev.heddle.internal.sched.observe.DelaySampler;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.sched.observe.HoldClock;
import dev.heddle.internal.sched.observe.Observation;
import dev.heddle.internal.sched.observe.Snapshot;
import dev.heddle.internal.sched.policy.Admission;
import dev.heddle.internal.sched.policy.LongRun;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.sched.queue.Backlog;
import dev.heddle.internal.sched.queue.GlobalQueue;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler: the parts that its workers share, and the ways in which work reaches them.
 *
 * <p>It is <i>open</i> and then <i>closed</i>. Closing refuses nothing: it only lets every thread
 * end as soon as it is idle, and they start again if a surviving goroutine wakes.
 */
public final class SchedulerCore {
  private static final AtomicInteger SERIAL = new AtomicInteger();

  /** Written once, under the class's monitor. */
  private static volatile @Nullable SchedulerCore globalCore;

  final String name;
  final long sliceNanos;

  final GlobalQueue global = new GlobalQueue(1024);
  final Backlog backlog = new Backlog();
  final HoldClock holds = new HoldClock();
  final LongRuns longRuns;
  final Workers workers;
  final IdleWorkers idle;
  final Watch watch = new Watch(this);
  final Sysmon sysmon = new Sysmon(this);

  /** Whether new goroutines go to the backlog. Written under the lock of {@link LongRuns}. */
  volatile boolean isCrowded;

  /**
   * Whether woken runs are so many that each notes its {@link LongRun#source}. Written under the
   * lock of {@link LongRuns}, and only to change it, since every dispatch reads it.
   */
  volatile boolean notesSources;

  /** Written by sysmon; workers do their rounds when it changes. */
  volatile int sysmonTicks;

  private final DelaySampler outsideDelays = new DelaySampler();
  private final Settings settings;
  private final SchedulerPool facade;
  private final ThreadFactory threadFactory;

  /** The id of the thread that last put a new goroutine in the global queue. Written by it. */
  private volatile long lastStarter;

  /** Written by {@link #setProcs}. */
  private volatile boolean followsMachine;

  /** Written by {@link #close}. */
  private volatile boolean closed;

  /** Makes a scheduler. Its workers start on demand. */
  public SchedulerCore(Settings settings) {
    this(settings, "heddle" + SERIAL.incrementAndGet());
  }

  /** Makes a scheduler whose threads and diagnostics bear {@code name}. */
  public SchedulerCore(Settings settings, String name) {
    requireAvailable();
    Preload.run();
    if (!Preemption.isInstalled()) {
      JdkThreads.startJdkPollers();
    }
    Observation.configure();
    this.settings = settings;
    this.name = name;
    this.sliceNanos = settings.sliceNanos();
    this.longRuns = new LongRuns(this);
    this.followsMachine = settings.procs() == Settings.FOLLOW_MACHINE;
    this.workers = new Workers(this, settings.maxThreads());
    this.idle = new IdleWorkers(settings.resolveProcs(), workers);
    this.facade = new ForkJoinFacade(this);
    this.threadFactory = JdkThreads.virtualBuilder(facade).factory();
    sysmon.wake();
  }

  /** Whether the JVM was started so that goroutines can run. */
  public static boolean isAvailable() {
    return JdkThreads.ACCESSIBLE;
  }

  /** Throws, with both command lines, unless {@link #isAvailable}. */
  public static void requireAvailable() {
    if (!isAvailable() && Release.refusal() != null) {
      throw new IllegalStateException("Heddle cannot run goroutines: " + Release.refusal());
    } else if (!isAvailable()) {
      Module module = SchedulerCore.class.getModule();
      String target = module.isNamed() ? module.getName() : "ALL-UNNAMED";
      throw new IllegalStateException(
          "Heddle cannot run goroutines or sockets in this JVM. Start it with either\n"
              + "  java -javaagent:heddle.jar ...\n"
              + "  java --add-opens java.base/java.lang="
              + target
              + " --enable-native-access="
              + target
              + " ...");
    }
  }

  /** The scheduler that the system properties describe. */
  public static SchedulerCore global() {
    SchedulerCore made = globalCore;
    return made != null ? made : makeGlobal();
  }

  private static synchronized SchedulerCore makeGlobal() {
    SchedulerCore made = globalCore;
    if (made == null) {
      made = new SchedulerCore(defaultSettings(), "heddle");
      globalCore = made;
    }
    return made;
  }

  /** The scheduler that the caller runs on, or else the global one. */
  public static SchedulerCore current() {
    SchedulerCore served = servedByCarrier();
    return served != null ? served : global();
  }

  /** The scheduler whose worker or sysmon is beneath the caller, if any. */
  static @Nullable SchedulerCore servedByCarrier() {
    Thread carrier = JdkThreads.carrier();
    if (carrier instanceof Worker worker) {
      return worker.core;
    }
    return carrier instanceof Sysmon.Host host ? host.core : null;
  }

  /** The settings that the system properties give. */
  public static Settings defaultSettings() {
    return SystemProperties.read().scheduler(Preemption.isInstalled());
  }

  /** How many processors may be busy at once. */
  public int procs() {
    return idle.procs();
  }

  /** The runs that have outlasted their probation. */
  public LongRuns longRuns() {
    return longRuns;
  }

  /** The name that its threads' names begin with. */
  public String name() {
    return name;
  }

  /** What this scheduler was made with. */
  public Settings settings() {
    return settings;
  }

  /** This scheduler in the shape that the JDK's virtual threads expect. */
  public SchedulerPool asForkJoinPool() {
    return facade;
  }

  /** Makes unstarted goroutines. */
  public ThreadFactory threadFactory() {
    return threadFactory;
  }

  /** Starts a goroutine. */
  public Thread start(@Nullable String name, Runnable body) {
    Thread goroutine = threadFactory.newThread(body);
    if (name != null) {
      goroutine.setName(name);
    }
    goroutine.start();
    return goroutine;
  }

  /** This scheduler's poller with one lease taken; {@code factory} opens it on first use. */
  public Poller leasePoller(PollerFactory factory) throws IOException {
    return watch.lease(factory);
  }

  /** The counters and gauges as of now. */
  public Snapshot snapshot() {
    return Inspection.snapshot(this);
  }

  /** Lets the threads end as they go idle. The global scheduler ignores it. */
  public void close() {
    if (this != globalCore && !closed) {
      closed = true;
      for (Worker worker : workers.all()) {
        worker.wake();
      }
      watch.wake();
      sysmon.wake();
    }
  }

  /** Whether {@link #close} has taken effect. */
  public boolean isClosed() {
    return closed;
  }

  /** Fixes the number of processors. Workers past it stop when their goroutine next does. */
  void setProcs(int count) {
    int accepted = settings.withProcs(count).procs();
    followsMachine = false;
    idle.setProcs(accepted);
    wakeIfWorkWaits();
  }

  void followMachine() {
    int count = followsMachine ? settings.resolveProcs() : idle.procs();
    if (count != idle.procs() && followsMachine) {
      idle.setProcs(count);
    }
  }

  /** Makes a goroutine runnable, from any thread. */
  void submit(Runnable task) {
    Worker worker = Worker.carrier();
    boolean inside = worker != null && worker.core == this;
    if (isCrowded ? Tasks.isNew(task) : !inside && startsBesideABurst(task)) {
      backlog.addNew(outsideDelays.mark(task), Thread.currentThread());
      if (hasAdmissibleWork()) {
        idle.wakeOne();
      }
      sysmon.wake();
    } else if (worker != null && inside) {
      worker.submit(task);
    } else {
      inject(outsideDelays.mark(task));
    }
  }

  /**
   * A burst in the global queue may yet be held back, by when nobody would know who started what.
   */
  private boolean startsBesideABurst(Runnable task) {
    if (!Tasks.isNew(task)) {
      return false;
    }
    Thread starter = Thread.currentThread();
    if (starter.threadId() == lastStarter) {
      return false;
    } else if (global.size() >= Tuning.BURST && backlog.hasFewOf(starter)) {
      return true;
    }
    lastStarter = starter.threadId();
    return false;
  }

  void inject(Runnable task) {
    global.add(task);
    idle.wakeOne();
    sysmon.wake(); // At the cap on threads no worker may be free to wake sysmon.
  }

  /**
   * The second look of {@link IdleWorkers}' rules. Idle processors that short work does not need go
   * to parked runs, which have threads of their own.
   */
  public void wakeIfWorkWaits() {
    // With a full heap, what has begun must finish first.
    if (longRuns.stopped > 0 && longRuns.admission.mayPreempt) {
      wakeForShortWork();
    }
    while (idle.hasIdleProcessor() && idle.spinners() == 0 && longRuns.canResume()) {
      Processor processor = idle.tryAcquire();
      if (processor != null && !longRuns.tryResume(processor, 0)) {
        idle.release(processor);
      }
    }
    wakeForShortWork();
  }

  private void wakeForShortWork() {
    if (idle.hasIdleProcessor() && idle.spinners() == 0 && hasShortWork()) {
      idle.wakeOne();
    }
  }

  boolean hasShortWork() {
    return hasWokenWork(false) || hasAdmissibleWork();
  }

  /** Whether a goroutine in the backlog may begin. */
  boolean hasAdmissibleWork() {
    return backlog.size() > 0 && backlog.has(admitted());
  }

  /**
   * The kinds of goroutine in the backlog that may begin. Hogs are sifted on all processors but
   * one, since taking a processor back is slow once native code has filled the cores.
   */
  int admitted() {
    int sifting = 0;
    if (longRuns.admission.siftsHogs) {
      for (Processor processor : idle.processors()) {
        Worker worker = processor.holder;
        sifting +=
            worker != null && worker.run.isFromBacklog && worker.run.state == LongRun.State.SHORT
                ? 1
                : 0;
      }
    }
    return longRuns.admission.admitted
        & ~(sifting >= Math.max(idle.procs() - 1, 1) ? Admission.BURST : 0);
  }

  /** Whether a goroutine is in a run queue, counting one in a reserved runnext only if told to. */
  boolean hasWokenWork(boolean evenReserved) {
    if (!global.isEmpty()) {
      return true;
    }
    for (Processor processor : idle.processors()) {
      Worker worker = processor.holder;
      if (worker != null && (evenReserved ? worker.queue.size() > 0 : worker.queue.isStealable())) {
        return true;
      }
    }
    return !global.isEmpty(); // A queue may have been moved there meanwhile.
  }

  /** Passes on the processor that has just been taken from a worker (handoffp). */
  void handOff(Worker worker, Processor processor) {
    try {
      Events.mark(worker, EventSink.Mark.HAND_OFF);
      Events.switched(worker);
      worker.evacuate();
    } finally {
      idle.release(processor);
    }
    if (idle.busyProcessors() == 0 && watch.isVacant() && watch.needsWatcher()) {
      idle.wakeOne();
    }
    wakeIfWorkWaits();
  }

  /** Starts a timer for one of this scheduler's threads, on its processor if it has one. */
  void startTimer(Timer timer, long deadline) {
    idle.processors()[Math.max(Worker.processorIndex(), 0)].timers.add(timer, deadline);
    watch.coverTimer(deadline);
    if (idle.busyProcessors() == 0 && watch.isVacant()) {
      idle.wakeOne(); // A detached goroutine started it, and nobody else is about.
      sysmon.wake();
    }
  }

  long earliestTimer() {
    long earliest = Clock.NEVER;
    for (Processor processor : idle.processors()) {
      earliest = Math.min(earliest, processor.timers.earliest());
    }
    return earliest;
  }

  void fireTimers(long now) {
    for (Processor processor : idle.processors()) {
      processor.timers.fireDue(now, Tuning.TIMER_BATCH);
    }
  }
}
