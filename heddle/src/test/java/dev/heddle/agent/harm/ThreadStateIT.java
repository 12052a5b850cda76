package dev.heddle.agent.harm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Pthreads;
import dev.heddle.testing.Work;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Neither a computing virtual thread nor anyone who looks at it can tell that it was preempted. */
class ThreadStateIT {
  /** What a thread has been sent before it computes. */
  enum Pending {
    NOTHING,
    INTERRUPT,
    PERMIT
  }

  static final class Program {
    private static final Duration NAP = Duration.ofMillis(200);
    private static final Duration LONG_PARK = Duration.ofSeconds(5);
    private static final Set<Thread> COMPUTING = ConcurrentHashMap.newKeySet(1_024);
    private static final Map<String, AtomicInteger> FAULTS = new TreeMap<>();

    public static void main(String[] arguments) throws Exception {
      Work work = Work.valueOf(arguments[0]);
      Work.sink = work.once() + Pthreads.self();
      for (String name : List.of("states", "moves", "flags", "permits lost", "permits gained")) {
        FAULTS.put(name, new AtomicInteger());
      }
      Heartbeat.sleeper();
      Heartbeat.start(Thread.ofPlatform().daemon(), Program::look);
      List<Pending> kinds = List.of(Pending.values());
      Crowd.start(9, index -> compute(work, kinds.get(index % kinds.size()))).join();
      FAULTS.forEach((name, count) -> Figures.print(name, count.get()));
    }

    private static void look() throws InterruptedException {
      for (Thread thread : COMPUTING) {
        fault("states", thread.getState() != Thread.State.RUNNABLE && COMPUTING.contains(thread));
      }
      Thread.sleep(1);
    }

    private static void compute(Work work, Pending pending) {
      Thread self = Thread.currentThread();
      COMPUTING.add(self);
      if (pending == Pending.INTERRUPT) {
        self.interrupt();
      } else if (pending == Pending.PERMIT) {
        LockSupport.unpark(self);
      }
      long carrier = Pthreads.self();
      Pthreads.setLocal(self.threadId());
      for (int round = 0; round < (work == Work.LOOP ? 40 : 3); round++) {
        Work.sink = work.once();
        fault("moves", Pthreads.self() != carrier || Pthreads.local() != self.threadId());
      }
      COMPUTING.remove(self);
      fault("flags", Thread.interrupted() != (pending == Pending.INTERRUPT));
      if (pending == Pending.PERMIT) {
        fault("permits lost", parksThroughout(LONG_PARK));
      } else if (pending == Pending.NOTHING) {
        fault("permits gained", !parksThroughout(NAP));
      }
    }

    private static boolean parksThroughout(Duration length) {
      long start = System.nanoTime();
      LockSupport.parkNanos(length.toNanos());
      return System.nanoTime() - start >= length.toNanos();
    }

    private static void fault(String name, boolean happened) {
      if (happened) {
        FAULTS.get(name).incrementAndGet();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LOOP", "RECURSION", "REGEX"})
  void itStaysRunnableOnOneCarrierWithItsFlagAndPermit(Work work) throws Exception {
    assertThat(Figures.of(Figures.twoProcessors(), Program.class, work).values())
        .hasSize(5)
        .allSatisfy((name, faults) -> assertThat(faults).as(name).isZero());
  }
}
