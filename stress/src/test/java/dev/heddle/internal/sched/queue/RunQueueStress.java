package dev.heddle.internal.sched.queue;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** Tiny run queues neither lose nor duplicate a task. An outcome not listed is forbidden. */
public final class RunQueueStress {
  private RunQueueStress() {}

  /** Three queues, and how often each task that was made for them has run. */
  @Outcome(id = "0, 0, 0", expect = ACCEPTABLE, desc = "None lost or run twice, no slot stuck.")
  abstract static class Queues {
    final RunQueue owned;
    final RunQueue stolen;
    final GlobalQueue global = new GlobalQueue(2);
    private final AtomicIntegerArray runs = new AtomicIntegerArray(8);

    /** Written by the owner. */
    private int made;

    Queues(int capacity, int queued) {
      owned = new RunQueue(capacity);
      stolen = new RunQueue(capacity);
      for (int count = 0; count < queued; count++) {
        owned.push(newTask(), global);
      }
    }

    final Runnable newTask() {
      int number = made++;
      return () -> runs.incrementAndGet(number);
    }

    static boolean run(@Nullable Runnable task) {
      if (task != null) {
        task.run();
      }
      return task != null;
    }

    final void stealNext() {
      Runnable next = owned.stealableNext();
      if (next != null && owned.stealNext(next)) {
        next.run();
      }
    }

    final void drain(III_Result result) {
      while (run(owned.poll()) || run(stolen.poll()) || run(global.poll())) {
        // Each turn has run one.
      }
      for (int number = 0; number < made; number++) {
        result.r1 += runs.get(number) == 0 ? 1 : 0;
        result.r2 += runs.get(number) > 1 ? 1 : 0;
      }
      for (int slot = 0; slot < owned.capacity(); slot++) {
        result.r3 += owned.offer(() -> {}) ? 0 : 1;
      }
    }
  }

  /** The owner takes from a full ring and refills it, into slots that a thief may have claimed. */
  @JCStressTest
  @State
  public static class OwnerAgainstThief extends Queues {
    public OwnerAgainstThief() {
      super(4, 4);
    }

    @Actor
    public void owner() {
      for (int turn = 0; turn < 3; turn++) {
        run(owned.poll());
        owned.push(newTask(), global);
      }
    }

    @Actor
    public void thief() {
      stolen.stealHalf(owned);
      stolen.stealHalf(owned);
    }

    @Arbiter
    public void count(III_Result result) {
      drain(result);
    }
  }

  /** Displaced tasks overflow a full ring while a thief takes from the ring and from runnext. */
  @JCStressTest
  @State
  public static class OverflowAgainstThief extends Queues {
    public OverflowAgainstThief() {
      super(2, 2);
      owned.pushNext(newTask(), global);
    }

    @Actor
    public void owner() {
      for (int turn = 0; turn < 3; turn++) {
        owned.pushNext(newTask(), global);
      }
    }

    @Actor
    public void thief() {
      stolen.stealHalf(owned);
      stealNext();
      global.refill(stolen, 2);
    }

    @Arbiter
    public void count(III_Result result) {
      drain(result);
    }
  }

  /** The owner takes, fills and displaces runnext while a thief goes for it. */
  @JCStressTest
  @State
  public static class RunnextAgainstThief extends Queues {
    public RunnextAgainstThief() {
      super(2, 0);
      owned.pushNext(newTask(), global);
    }

    @Actor
    public void owner() {
      run(owned.poll());
      owned.pushNext(newTask(), global);
      owned.pushNext(newTask(), global);
    }

    @Actor
    public void thief() {
      stealNext();
      stealNext();
    }

    @Arbiter
    public void count(III_Result result) {
      drain(result);
    }
  }

  /** Sysmon empties the queue of a worker whose goroutine is still adding to it. */
  @JCStressTest
  @State
  public static class OwnerAgainstEvacuation extends Queues {
    public OwnerAgainstEvacuation() {
      super(2, 1);
      owned.pushNext(newTask(), global);
    }

    @Actor
    public void owner() {
      for (int turn = 0; turn < 3; turn++) {
        owned.pushNext(newTask(), global);
        run(owned.pollRing());
      }
    }

    @Actor
    public void sysmon() {
      global.absorb(owned, owned.capacity() + 1);
    }

    @Arbiter
    public void count(III_Result result) {
      drain(result);
    }
  }

  /** The owner uses a reserved runnext, with no fence, while sysmon empties the queue. */
  @JCStressTest
  @State
  @Outcome(id = "0, [0-3], 0", expect = ACCEPTABLE, desc = "None lost; the JDK ignores a repeat.")
  public static class ReservedAgainstEvacuation extends Queues {
    public ReservedAgainstEvacuation() {
      super(2, 0);
      owned.nextIsReserved = true;
    }

    @Actor
    public void owner() {
      for (int turn = 0; turn < 2; turn++) {
        owned.pushNext(newTask(), global);
        run(owned.poll());
      }
      owned.pushNext(newTask(), global);
      owned.pushNext(newTask(), global);
    }

    @Actor
    public void sysmon() {
      global.absorb(owned, owned.capacity() + 1);
      global.absorb(owned, owned.capacity() + 1);
    }

    @Arbiter
    public void count(III_Result result) {
      drain(result);
    }
  }

  /** One task stays queued throughout, as it moves from runnext to the ring. */
  @JCStressTest
  @State
  @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "Every look found a task.")
  public static class DisplacingNeverLooksEmpty {
    private static final int LOOKS = 8;

    private final RunQueue queue = new RunQueue(2);
    private final GlobalQueue global = new GlobalQueue(2);

    public DisplacingNeverLooksEmpty() {
      queue.pushNext(() -> {}, global);
    }

    @Actor
    public void owner() {
      queue.pushNext(() -> {}, global);
      queue.pollNext();
    }

    @Actor
    public void observer(ZZ_Result result) {
      result.r1 = true;
      result.r2 = true;
      for (int look = 0; look < LOOKS; look++) {
        result.r1 &= queue.size() > 0;
        result.r2 &= queue.isStealable();
      }
    }
  }
}
