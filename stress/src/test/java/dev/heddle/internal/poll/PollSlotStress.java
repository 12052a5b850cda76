package dev.heddle.internal.poll;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZIZ_Result;

/**
 * A waiter that commits is woken once, and readiness is never lost. A result says whether the wait
 * was committed, how often it was woken, and whether the waiter learnt of readiness. One that is
 * not listed is forbidden.
 */
public final class PollSlotStress {
  private PollSlotStress() {}

  /** A descriptor with no kernel behind it, whose waiter counts its wake-ups. */
  abstract static class Descriptor extends PollDescriptor {
    private final AtomicInteger wakeUps = new AtomicInteger();
    final Runnable waiter = wakeUps::incrementAndGet;
    boolean committed;
    boolean sawReadiness;

    final void describe(ZIZ_Result result) {
      result.r1 = committed;
      result.r2 = wakeUps.get();
      result.r3 = sawReadiness || reading.finish();
    }

    @Override
    final SocketPoller poller() {
      throw new UnsupportedOperationException("no test here starts a timer");
    }

    @Override
    final void arm(Lane lane) {}

    @Override
    final void destroy() {}

    @Override
    final void beforeWait(Lane lane) {}
  }

  /** Readiness arrives as a wait begins. */
  @JCStressTest
  @State
  @Outcome(id = "false, 0, true", expect = ACCEPTABLE, desc = "It came before the commit.")
  @Outcome(id = "true, 1, true", expect = ACCEPTABLE, desc = "It woke the waiter.")
  public static class Readiness extends Descriptor {
    @Actor
    public void reader() {
      sawReadiness = !reading.prepare();
      committed = !sawReadiness && reading.commit(waiter);
    }

    @Actor
    public void poll() {
      reading.signal(true);
    }

    @Arbiter
    public void count(ZIZ_Result result) {
      describe(result);
    }
  }

  /** The descriptor is closed as a wait begins. */
  @JCStressTest
  @State
  @Outcome(id = "false, 0, false", expect = ACCEPTABLE, desc = "The close came before the commit.")
  @Outcome(id = "true, 1, false", expect = ACCEPTABLE, desc = "The close woke the waiter.")
  public static class Close extends Descriptor {
    @Actor
    public void reader() {
      try {
        committed = watch(waiter);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    }

    @Actor
    public void closer() {
      // Taking the slot's cache line slows the reader's first step, which widens the race.
      reading.setDeadline(Clock.NEVER);
      close();
    }

    @Arbiter
    public void count(ZIZ_Result result) {
      describe(result);
    }
  }

  /** The deadline moves into the past as a wait begins. */
  @JCStressTest
  @State
  @Outcome(id = "false, 0, false", expect = ACCEPTABLE, desc = "It moved before the commit.")
  @Outcome(id = "true, 1, false", expect = ACCEPTABLE, desc = "Moving it woke the waiter.")
  public static class Deadline extends Descriptor {
    @Actor
    public void reader() {
      committed = reading.prepare() && !reading.isExpired() && reading.commit(waiter);
    }

    @Actor
    public void expire() {
      reading.setDeadline(1);
    }

    @Arbiter
    public void count(ZIZ_Result result) {
      describe(result);
    }
  }

  /** Readiness and a deadline reach a committed waiter together. */
  @JCStressTest
  @State
  @Outcome(id = "true, 1, true", expect = ACCEPTABLE, desc = "One woke it; readiness was kept.")
  public static class ReadinessAndDeadline extends Descriptor {
    public ReadinessAndDeadline() {
      committed = reading.prepare() && reading.commit(waiter);
    }

    @Actor
    public void poll() {
      reading.signal(true);
    }

    @Actor
    public void timer() {
      reading.signal(false);
    }

    @Arbiter
    public void count(ZIZ_Result result) {
      describe(result);
    }
  }

  /** Readiness arrives as a waiter, woken for no reason, ends its wait. */
  @JCStressTest
  @State
  @Outcome(id = "true, 1, true", expect = ACCEPTABLE, desc = "It came before the end.")
  @Outcome(id = "true, 0, true", expect = ACCEPTABLE, desc = "It was kept for the next wait.")
  public static class ReadinessAndFinish extends Descriptor {
    public ReadinessAndFinish() {
      committed = reading.prepare() && reading.commit(waiter);
    }

    @Actor
    public void reader() {
      sawReadiness = reading.finish();
    }

    @Actor
    public void poll() {
      reading.signal(true);
    }

    @Arbiter
    public void count(ZIZ_Result result) {
      describe(result);
    }
  }
}
