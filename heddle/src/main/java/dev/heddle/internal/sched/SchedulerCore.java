package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.poll.Poller;
import dev.heddle.internal.timer.Clock;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One scheduler: the parts that its workers share, and the ways in which work reaches them.
 *
 * <p>It is <i>open</i> and then <i>closed</i>. Closing refuses nothing: it only lets every thread
 * end as soon as it is idle, and they start again if a surviving goroutine wakes.
 */
public final class SchedulerCore {
  /** The most timers that one heap fires at a time, so that a crowd of them cannot hog a thread. */
  static final int TIMER_BATCH = 1024;

  private static final AtomicInteger SERIAL = new AtomicInteger();

  /** Written once, under the class's monitor. */
  private static volatile @Nullable SchedulerCore globalCore;

  final String name;
  final long sliceNanos;

  /** How long a goroutine may compute before a waiting short one interrupts it. */
  final long probationNanos;

  final GlobalQueue global = new GlobalQueue(1024);
  final LongQueue longQueue = new LongQueue();
  final Workforce workforce;
  final IdleWorkers idle;
  final Watch watch = new Watch(this);
  final Sysmon sysmon = new Sysmon(this);

  /** How many workers run a long goroutine. */
  final AtomicInteger longRunners = new AtomicInteger();

  /** Written by sysmon; workers do their rounds when it changes. */
  volatile int sysmonTicks;

  private final DelaySampler outsideDelays = new DelaySampler();
  private final Settings settings;
  private final ForkJoinPool facade;
  private final ThreadFactory threadFactory;

  /** Written by {@link #setProcs}. */
  private volatile boolean followsMachine;

  /** Written by {@link #close}. */
  private volatile boolean closed;

  /** Makes a scheduler. Its workers start on demand. */
  public SchedulerCore(Settings settings) {
    this(settings, "heddle" + SERIAL.incrementAndGet());
  }

  private SchedulerCore(Settings settings, String name) {
    requireAvailable();
    Preload.run();
    Observation.configure();
    this.settings = settings;
    this.name = name;
    this.sliceNanos = settings.sliceNanos();
    // Just under a multiple of the tick.
    this.probationNanos = Math.max(Sysmon.TICK_NANOS, sliceNanos / 10) * 9 / 10;
    this.followsMachine = settings.procs() == Settings.FOLLOW_MACHINE;
    this.workforce = new Workforce(this, settings.maxThreads());
    this.idle = new IdleWorkers(settings.resolveProcs(), workforce);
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
    if (!isAvailable()) {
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
      made = new SchedulerCore(Settings.system(), "heddle");
      globalCore = made;
    }
    return made;
  }

  /** The scheduler that the caller runs on, or else the global one. */
  public static SchedulerCore current() {
    SchedulerCore served = RuntimeThread.servedByCarrier();
    return served != null ? served : global();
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
  public ForkJoinPool asForkJoinPool() {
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
    return Snapshot.of(this);
  }

  /** Lets the threads end as they go idle. The global scheduler ignores it. */
  public void close() {
    if (this != globalCore && !closed) {
      closed = true;
      for (Worker worker : workforce.workers()) {
        LockSupport.unpark(worker);
      }
      watch.rouse();
      sysmon.wake();
    }
  }

  boolean isClosed() {
    return closed;
  }

  /** Fixes the number of processors. Workers past it stop when their goroutine next does. */
  void setProcs(int count) {
    followsMachine = false;
    idle.setProcs(settings.withProcs(count).procs());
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
    if (longQueue.holds(task) && (worker == null || worker.current != task)) {
      return;
    }
    if (worker != null && worker.core == this) {
      worker.submit(task);
    } else {
      inject(outsideDelays.mark(task));
    }
  }

  void inject(Runnable task) {
    global.add(task);
    signalWork();
    sysmon.wake(); // No worker may be free to, at the cap on threads.
  }

  /**
   * Finds a worker for a short goroutine just queued: an idle one, or one with a long goroutine.
   */
  void signalWork() {
    if (idle.hasIdleProcessor()) {
      idle.wakeOne();
    } else if (longRunners.get() > 0 && idle.spinners() == 0) {
      interruptLongRunner();
    }
  }

  /**
   * A worker asks itself first, since it is certainly on a core. Anyone else asks two, in case the
   * operating system has set one aside.
   */
  private void interruptLongRunner() {
    Processor[] processors = idle.processors();
    int own = Worker.processorIndex();
    int toAsk = own < 0 ? 2 : 1;
    long now = Clock.now();
    for (int visited = 0; visited < processors.length && toAsk > 0; visited++) {
      Worker worker = processors[(Math.max(own, 0) + visited) % processors.length].holder;
      // The slice first: it seldom changes, whereas a worker writes its progress at every switch.
      if (worker != null && worker.slice.isLong() && !worker.slice.isRequested()) {
        toAsk -= worker.slice.interrupt(now) ? 1 : 0;
      }
    }
  }

  /** The second look of {@link IdleWorkers}' rules. */
  void wakeIfWorkWaits() {
    if (idle.hasIdleProcessor() && idle.spinners() == 0 && hasWork()) {
      idle.wakeOne();
    }
  }

  boolean hasWork() {
    return hasShortWork(false) || !longQueue.isEmpty();
  }

  /** Whether a short goroutine is queued, counting one in a reserved runnext only if told to. */
  boolean hasShortWork(boolean evenReserved) {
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

  /** Moves a worker's tasks to where others find them without it. */
  void evacuate(RunQueue queue) {
    if (queue.size() > 0) {
      global.absorb(queue, queue.capacity() + 1);
    }
  }

  /** Takes a worker's processor and passes it on (handoffp). Returns false if it had none. */
  boolean handOff(Worker worker) {
    Processor processor = worker.takeProcessor();
    if (processor == null) {
      return false;
    }
    try {
      Events.mark(worker, EventSink.Mark.HAND_OFF);
      Events.switched(worker);
      evacuate(worker.queue);
    } finally {
      idle.release(processor);
    }
    if (hasWork() || (idle.busyProcessors() == 0 && watch.isVacant() && watch.hasCharges())) {
      idle.wakeOne();
    }
    return true;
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
      processor.timers.fireDue(now, TIMER_BATCH);
    }
  }
}
