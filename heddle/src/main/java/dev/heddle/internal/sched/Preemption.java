package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.sched.policy.Admission.Pausing;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Where the scheduler meets the agent's checks and its preemptor. Without the agent it is inert.
 */
public final class Preemption {
  /** The agent's thread, which arms checks and pauses threads. No method may block. */
  public interface Preemptor {
    /** Starts the thread, unless it has started. Only sysmon calls it. */
    void start();

    /** Has the thread look at once, if it has started. */
    void wake();

    /** Has the thread look if it has started and is at rest. */
    void keepAwake();

    /** Has the thread sample a slow run, unless it has lately done so in vain. */
    void suggestArming(Run run, long now);

    /** What it can do about a thread that reaches no check. */
    Pausing pausing();
  }

  /**
   * Goroutines that lately began to wait for a lock, each in the place that its id gives. Written
   * by any worker, since no list of the waiters for a monitor can be read.
   */
  private static final AtomicReferenceArray<@Nullable WeakReference<Thread>> LOCK_WAITERS =
      new AtomicReferenceArray<>(256);

  /** Written by the agent, before any goroutine exists. */
  private static volatile @Nullable Preemptor preemptor;

  /** Written by whoever calls {@link #setEnabled}. */
  private static volatile boolean enabled = true;

  private Preemption() {}

  /** Turns preemption on for every scheduler, or with null, off again. */
  public static void install(@Nullable Preemptor installed) {
    preemptor = installed;
  }

  /** Whether the agent has made Heddle the scheduler of every virtual thread. */
  public static boolean isInstalled() {
    return preemptor != null;
  }

  /**
   * Lets runs be stopped, or not. While they may not, one that computes only loses its processor,
   * and the preemptor {@linkplain LongRuns#releaseOne releases} those that are stopped, one a
   * second.
   */
  public static void setEnabled(boolean on) {
    enabled = on;
    wakePreemptor();
  }

  /** Whether runs may be stopped, where the agent is there to do it. */
  public static boolean isEnabled() {
    return enabled;
  }

  /** The slow path of an armed check, which perhaps stands in a loop that {@code spins}. */
  public static void look(boolean spins) {
    Worker worker = Worker.carrier();
    if (worker == null || Thread.currentThread() == worker) {
      return;
    }
    try {
      worker.staysRunnable = true;
      worker.checkpoint.look(spins);
    } catch (VirtualMachineError outOfStackOrMemory) {
      // The program did nothing to earn it, and sysmon deals with a run that cannot park.
    } finally {
      worker.staysRunnable = false;
    }
  }

  /** Adds the goroutines that may be waiting for a lock. */
  public static void addLockWaiters(List<Thread> threads) {
    for (int index = 0; index < LOCK_WAITERS.length(); index++) {
      WeakReference<Thread> entry = LOCK_WAITERS.get(index);
      Thread waiter = entry == null ? null : entry.get();
      if (waiter != null) {
        threads.add(waiter);
      }
    }
  }

  /** Notes the goroutine that has just stopped running, if it waits for a lock. */
  static void noteLockWaiter(Runnable task) {
    Thread waiter = preemptor == null ? null : Tasks.lockWaiter(task);
    if (waiter != null) {
      int index = (int) (waiter.threadId() % LOCK_WAITERS.length());
      WeakReference<Thread> entry = LOCK_WAITERS.get(index);
      if (entry == null || !entry.refersTo(waiter)) {
        LOCK_WAITERS.lazySet(index, new WeakReference<>(waiter));
      }
    }
  }

  /** What can be done now about a thread that reaches no check. */
  public static Pausing pausing() {
    Preemptor installed = preemptor;
    return installed == null || !enabled ? Pausing.NONE : installed.pausing();
  }

  static void startPreemptor() {
    Preemptor installed = preemptor;
    if (installed != null) {
      installed.start();
    }
  }

  static void wakePreemptor() {
    Preemptor installed = preemptor;
    if (installed != null) {
      installed.wake();
    }
  }

  static void suggestArming(Run run, long now) {
    Preemptor installed = preemptor;
    if (installed != null) {
      installed.suggestArming(run, now);
    }
  }

  static void keepPreemptorAwake() {
    Preemptor installed = preemptor;
    if (installed != null) {
      installed.keepAwake();
    }
  }
}
