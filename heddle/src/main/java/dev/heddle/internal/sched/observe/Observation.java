package dev.heddle.internal.sched.observe;

import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.policy.Tuning;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What the diagnostics hear from the schedulers: a heartbeat, and a rate-limited sample of {@link
 * Offence}s. One thread loads the {@link Observer} and does for it everything that sysmon and the
 * workers must not. Sysmon starts that thread, off the program's path, and it wakes only when a
 * scheduler calls.
 */
public final class Observation implements Runnable {
  private static final String OBSERVER = "dev.heddle.diag.RuntimeObserver";

  /** By kind, the time up to which the allowance of samples is spent. Written by any offender. */
  private static final AtomicLongArray SPENT_UNTIL =
      new AtomicLongArray(Offence.Kind.values().length);

  /** Filled in turn by anyone, over whatever is still there; emptied by the thread. */
  private static final AtomicReferenceArray<@Nullable Offence> INBOX =
      new AtomicReferenceArray<>(64);

  private static final AtomicInteger NEXT_SLOT = new AtomicInteger();
  private static final AtomicBoolean CONFIGURED = new AtomicBoolean();
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  /** Set by any sysmon, cleared by the thread. */
  private static final AtomicBoolean SECOND_PASSED = new AtomicBoolean();

  /** Written by the thread, before it first looks at the inbox. */
  private static volatile @Nullable Thread thread;

  private Observation() {}

  /** Honours the settings of the diagnostics, once. Without any, it loads nothing. */
  public static void configure() {
    var settings = new SystemProperties(System.getProperties());
    if (!CONFIGURED.get() && settings.asksForDiagnostics() && !CONFIGURED.getAndSet(true)) {
      loadObserver().configure(settings);
    }
  }

  /** Called by each sysmon on its first tick, and then once a second while it ticks. */
  public static void heartbeat() {
    SECOND_PASSED.set(true);
    if (STARTED.getAndSet(true)) {
      LockSupport.unpark(thread);
      return;
    }
    try {
      new RuntimeThread("heddle-observer", new Observation()).start();
    } catch (OutOfMemoryError refused) {
      STARTED.set(false);
    }
  }

  /**
   * Reports the worker's run at {@code progress}, unless the rate limit forbids. A preempted
   * goroutine calls this itself, since nobody else can see where it is about to park.
   */
  @SuppressWarnings("EnumOrdinal") // It indexes an array that is sized by the enum.
  public static void report(Offence.Kind kind, Carrier worker, long progress, long heldNanos) {
    try {
      long now = Clock.now();
      Runnable task = worker.task();
      if (task != null && trySpend(kind.ordinal(), now)) {
        Throwable place = kind == Offence.Kind.PREEMPTED ? new Throwable() : null;
        INBOX.set(
            Math.floorMod(NEXT_SLOT.getAndIncrement(), INBOX.length()),
            new Offence(kind, worker, progress, task, heldNanos, place));
        LockSupport.unpark(thread);
      }
    } catch (VirtualMachineError outOfStackOrMemory) {
      // The sample is lost, and the goroutine none the worse.
    }
  }

  private static boolean trySpend(int kind, long now) {
    long horizon = now + Tuning.OFFENCE_BURST * Tuning.OFFENCE_PERIOD;
    long spent = SPENT_UNTIL.get(kind);
    return spent < horizon
        && SPENT_UNTIL.compareAndSet(kind, spent, Math.max(spent, now) + Tuning.OFFENCE_PERIOD);
  }

  @Override
  public void run() {
    thread = Thread.currentThread();
    Observer observer = null;
    while (true) {
      try {
        if (observer == null) {
          ThreadUsage.prepare();
          observer = loadObserver();
          JdkThreads.prepareToSleep();
        }
        while (serve(observer)) {
          // The observer may have parked meanwhile, and so used up a wake-up.
        }
      } catch (Throwable failure) {
        Warnings.survive(failure);
      }
      Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
      LockSupport.park(this);
    }
  }

  /** Returns whether there was anything to do. */
  private static boolean serve(Observer observer) {
    boolean served = false;
    for (int slot = 0; slot < INBOX.length(); slot++) {
      Offence offence = INBOX.getAndSet(slot, null);
      if (offence != null) {
        observer.report(offence);
        served = true;
      }
    }
    if (SECOND_PASSED.getAndSet(false)) {
      observer.onHeartbeat();
      served = true;
    }
    return served;
  }

  private static Observer loadObserver() {
    try {
      var constructor = Class.forName(OBSERVER).asSubclass(Observer.class).getDeclaredConstructor();
      constructor.setAccessible(true);
      return constructor.newInstance();
    } catch (ReflectiveOperationException missing) {
      throw new LinkageError("Heddle's jar lacks " + OBSERVER, missing);
    }
  }
}
