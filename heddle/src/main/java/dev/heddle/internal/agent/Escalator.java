package dev.heddle.internal.agent;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.sched.Preemption;
import dev.heddle.internal.sched.Preemption.Straggler;
import dev.heddle.internal.sched.RuntimeThread;
import dev.heddle.internal.sched.Warnings;
import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that follows goroutines which do not answer a request to yield. It samples each one's
 * stack, lets {@link Remedies} take the cheapest step that could help, and looks again shortly. It
 * starts with the first straggler. After a minute with no request it disarms every check, and the
 * program is back to full speed.
 */
final class Escalator implements Preemption.Checks, Runnable {
  private static final long BETWEEN_SAMPLES_NANOS = 1_500_000;
  private static final long DISARM_AFTER_NANOS = 60_000_000_000L;

  /** How many samples in a row may suggest nothing before sysmon has to report the run again. */
  private static final int FRUITLESS_SAMPLES = 7;

  /** Code that has just been armed runs interpreted for a moment, and is slow to reach a check. */
  private static final int PATIENT_SAMPLES = 2;

  /**
   * How much a run must compute before each sample. One that merely waits for a core looks just as
   * stuck, and every step taken for it would slow code that does no harm.
   */
  private static final long COMPUTING_NANOS = 500_000;

  /** How many looks in a row may find less, before sysmon has to report the run again. */
  private static final int IDLE_LOOKS = 64;

  private static final StackTraceElement[] NO_SAMPLE = {};

  private final Instrumentation instrumentation;
  private final CheckTransformer transformer;
  private final Queue<Straggler> reported = new ConcurrentLinkedQueue<>();
  private final AtomicReference<@Nullable Thread> thread = new AtomicReference<>();

  /** Set by whoever makes a request, cleared by this thread. */
  private volatile boolean requested;

  private static final class Followed {
    final Straggler straggler;
    StackTraceElement[] lastSample = NO_SAMPLE;
    int fruitless;
    private int idleLooks;
    private long sampledAtCpuTime;

    Followed(Straggler straggler) {
      this.straggler = straggler;
      sampledAtCpuTime = straggler.cpuTime();
    }

    /** Whether it has computed enough since this was last true. */
    boolean hasComputed() {
      long used = straggler.cpuTime();
      boolean enough = used <= 0 || used - sampledAtCpuTime >= COMPUTING_NANOS;
      sampledAtCpuTime = enough ? used : sampledAtCpuTime;
      idleLooks = enough ? 0 : idleLooks + 1;
      return enough;
    }

    boolean isOver() {
      return straggler.task() == null || fruitless == FRUITLESS_SAMPLES || idleLooks == IDLE_LOOKS;
    }
  }

  Escalator(Instrumentation instrumentation, CheckTransformer transformer) {
    this.instrumentation = instrumentation;
    this.transformer = transformer;
  }

  @Override
  public void countRequest(int delta) {
    Sites.REQUESTS.addAndGet(delta);
    if (!requested) {
      requested = true;
    }
  }

  @Override
  public void escalate(Straggler straggler) {
    if (thread.get() == null) {
      Thread made = new RuntimeThread("heddle-escalator", this);
      if (thread.compareAndSet(null, made)) {
        try {
          made.start();
        } catch (OutOfMemoryError refused) {
          thread.set(null);
          return;
        }
      }
    }
    reported.add(straggler);
    LockSupport.unpark(thread.get());
  }

  @Override
  public void run() {
    var remedies = new Remedies(instrumentation, transformer);
    var followed = new ArrayList<Followed>();
    while (true) {
      try {
        awaitReport();
        do {
          admit(followed);
          sample(followed, remedies);
          LockSupport.parkNanos(this, BETWEEN_SAMPLES_NANOS);
        } while (!followed.isEmpty());
      } catch (Throwable failure) {
        followed.clear();
        Warnings.survive(failure);
      }
    }
  }

  private void awaitReport() {
    long quietSince = System.nanoTime();
    boolean armed = true;
    while (reported.isEmpty()) {
      Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
      long left = quietSince + DISARM_AFTER_NANOS - System.nanoTime();
      if (!armed) {
        LockSupport.park(this);
      } else if (left > 0) {
        LockSupport.parkNanos(this, left);
      } else if (requested) {
        requested = false;
        quietSince = System.nanoTime();
      } else {
        Sites.disarmAll();
        armed = false;
      }
    }
  }

  private void admit(List<Followed> followed) {
    for (Straggler straggler = reported.poll(); straggler != null; straggler = reported.poll()) {
      boolean known = false;
      for (Followed each : followed) {
        known |= each.straggler.isSameRun(straggler);
      }
      if (!known) {
        followed.add(new Followed(straggler));
      }
    }
  }

  /** Samples each run, up to the first step taken, which may well cure the others. */
  private static void sample(List<Followed> followed, Remedies remedies) {
    for (var each = followed.iterator(); each.hasNext(); ) {
      Followed run = each.next();
      if (!run.hasComputed() && !run.isOver()) {
        continue;
      }
      Runnable task = run.isOver() ? null : run.straggler.task();
      Thread goroutine = task == null ? null : JdkThreads.threadOf(task);
      StackTraceElement[] stack = goroutine == null ? null : goroutine.getStackTrace();
      if (stack == null || run.isOver()) {
        each.remove();
        continue;
      }
      // The dearer steps need two samples, and proof that the checks in place are not enough.
      boolean ignoresRequests = run.straggler.isAsked() && run.fruitless >= PATIENT_SAMPLES;
      boolean stepTaken = remedies.apply(stack, ignoresRequests ? run.lastSample : NO_SAMPLE);
      run.lastSample = stack;
      run.fruitless = stepTaken ? 0 : run.fruitless + 1;
      run.straggler.askAgain();
      if (stepTaken) {
        for (Followed other : followed) {
          other.lastSample = other == run ? stack : NO_SAMPLE;
          other.straggler.askAgain();
        }
        return;
      }
    }
  }
}
