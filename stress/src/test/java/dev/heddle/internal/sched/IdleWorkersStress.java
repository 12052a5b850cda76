package dev.heddle.internal.sched;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import dev.heddle.internal.jdk.StackRoom;
import dev.heddle.internal.sched.queue.RunQueue;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;

/**
 * Work that is queued beside an idle processor wakes one worker. The list and the queue are real;
 * the actors follow the three rules of {@link IdleWorkers} in the order that {@link Worker} and
 * {@link Search} do. A result counts grants, spinners and busy processors, and one that is not
 * listed is forbidden.
 */
public final class IdleWorkersStress {
  private IdleWorkersStress() {}

  /**
   * A scheduler whose workers only count their grants, and whose one try at starting a worker
   * fails.
   */
  abstract static class Crew implements IdleWorkers.Starter {
    final IdleWorkers idle;
    final IdleWorkers.Member worker = new Member();
    final IdleWorkers.Member other = new Member();
    volatile boolean mayStart;
    private final RunQueue queue = new RunQueue(2);
    private final AtomicInteger grants = new AtomicInteger();

    Crew(int procs) {
      idle = new IdleWorkers(procs, this);
    }

    final Processor acquire() {
      return Objects.requireNonNull(idle.tryAcquire());
    }

    final void submit() {
      queue.offer(() -> {});
      idle.wakeOne();
    }

    final void lookAgain() {
      if (idle.hasIdleProcessor() && idle.spinners() == 0 && queue.isStealable()) {
        idle.wakeOne();
      }
    }

    final void describe(III_Result result) {
      result.r1 = grants.get();
      result.r2 = idle.spinners();
      result.r3 = idle.busyProcessors();
    }

    @Override
    public boolean canStartWorker() {
      return mayStart;
    }

    @Override
    public boolean startWorker(Processor processor) {
      mayStart = false;
      return false;
    }

    private final class Member implements IdleWorkers.Member {
      @Override
      public boolean isWatching() {
        return false;
      }

      @Override
      public void grant(Processor processor) {
        grants.incrementAndGet();
      }
    }
  }

  /** The only worker goes idle as work arrives. */
  @JCStressTest
  @State
  @Outcome(id = "1, 1, 1", expect = ACCEPTABLE, desc = "It was woken once, by either side.")
  public static class GoingIdle extends Crew {
    private final Processor held = acquire();

    public GoingIdle() {
      super(1);
    }

    @Actor
    public void producer() {
      submit();
    }

    @Actor
    public void goIdle() {
      idle.enter(worker, held);
      lookAgain();
    }

    @Arbiter
    public void count(III_Result result) {
      describe(result);
    }
  }

  /** The producer may rely on a spinner that is just giving up. */
  @JCStressTest
  @State
  @Outcome(id = "1, 1, 1", expect = ACCEPTABLE, desc = "One of the two idle workers was woken.")
  public static class SpinnerGivesUp extends Crew {
    private final Processor held = acquire();

    public SpinnerGivesUp() {
      super(2);
      idle.tryStartSpinning();
      idle.enter(other, null);
    }

    @Actor
    public void producer() {
      submit();
    }

    @Actor
    public void spinner() {
      idle.enter(worker, held);
      idle.stopSpinning();
      lookAgain();
    }

    @Arbiter
    public void count(III_Result result) {
      describe(result);
    }
  }

  /** The producer may rely on a spinner that has just found something else to run. */
  @JCStressTest
  @State
  @Outcome(id = "1, 1, 2", expect = ACCEPTABLE, desc = "One worker took over the spinning.")
  public static class SpinnerFindsWork extends Crew {
    public SpinnerFindsWork() {
      super(3);
      acquire();
      idle.tryStartSpinning();
      idle.enter(worker, null);
      idle.enter(other, null);
    }

    @Actor
    public void producer() {
      submit();
    }

    @Actor
    public void spinner() {
      idle.stopSpinning();
      lookAgain();
    }

    @Arbiter
    public void count(III_Result result) {
      describe(result);
    }
  }

  /** A worker goes idle relying on a new spinner, whose thread then fails to start. */
  @JCStressTest
  @State
  @Outcome(id = "1, 1, 1", expect = ACCEPTABLE, desc = "The worker was woken in its place.")
  public static class HireFails extends Crew {
    private final Processor held = acquire();

    public HireFails() {
      super(2);
      mayStart = true;
    }

    @Actor
    public void producer() {
      submit();
    }

    @Actor
    public void goIdle() {
      StackRoom.require(); // As long as the producer takes to reach the list.
      idle.enter(worker, held);
      lookAgain();
    }

    @Arbiter
    public void count(III_Result result) {
      describe(result);
    }
  }

  /** The watcher leaves the list to serve a timer, as a producer picks it. */
  @JCStressTest
  @State
  @Outcome(id = "1, 1, 1", expect = ACCEPTABLE, desc = "It was granted a processor, and no other.")
  @Outcome(id = "0, 0, 1", expect = ACCEPTABLE, desc = "It took one itself, and got no grant.")
  public static class WatcherLeaves extends Crew {
    public WatcherLeaves() {
      super(2);
      idle.enter(worker, null);
    }

    @Actor
    public void producer() {
      submit();
    }

    @Actor
    public void watcher() {
      StackRoom.require(); // As long as the producer takes to reach the list.
      idle.tryLeaveWithProcessor(worker);
    }

    @Arbiter
    public void count(III_Result result) {
      describe(result);
    }
  }
}
