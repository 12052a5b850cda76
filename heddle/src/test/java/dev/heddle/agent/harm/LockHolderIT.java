package dev.heddle.agent.harm;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A preempted thread does not wait for its turn while another waits for its lock. */
class LockHolderIT {
  private static final int CROWD = 200;

  enum Guard {
    REENTRANT_LOCK {
      @Override
      void around(Runnable section) {
        LOCK.lock();
        try {
          section.run();
        } finally {
          LOCK.unlock();
        }
      }
    },
    MONITOR {
      @Override
      void around(Runnable section) {
        synchronized (MONITORED) {
          section.run();
        }
      }
    };

    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final Object MONITORED = new Object();

    abstract void around(Runnable section);
  }

  static final class HolderInACrowd {
    public static void main(String[] arguments) throws Exception {
      Guard guard = Guard.valueOf(arguments[0]);
      Thread.Builder builder =
          arguments[1].equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
      var held = new CountDownLatch(1);
      Thread.startVirtualThread(
          () -> {
            // Having computed for long, the holder has no claim on a processor but its lock.
            Work.compute(Duration.ofMillis(150));
            guard.around(
                () -> {
                  held.countDown();
                  Work.compute(Duration.ofMillis(100));
                });
          });
      held.await();
      Crowd.start(CROWD, unused -> Work.forever());
      long start = System.nanoTime();
      builder.start(() -> guard.around(() -> {})).join(Duration.ofSeconds(4));
      Figures.print("wait", Duration.ofNanos(System.nanoTime() - start).toMillis());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "REENTRANT_LOCK, platform", "REENTRANT_LOCK, virtual",
    "MONITOR, platform", "MONITOR, virtual"
  })
  void aHolderInACrowdFinishesForItsWaiter(Guard guard, String waiter) throws Exception {
    Figures.of(Figures.twoProcessors(), HolderInACrowd.class, guard, waiter)
        .assertFigure("wait")
        .isLessThan(3_000);
  }

  static final class Convoy {
    public static void main(String[] arguments) throws Exception {
      Duration length = Duration.ofNanos(Long.parseLong(arguments[1]));
      List<ReentrantLock> locks =
          Stream.generate(() -> new ReentrantLock(true))
              .limit(Integer.parseInt(arguments[0]))
              .toList();
      // From JDK 26 on, threads that await a class's initialiser unmount, and so have yet to begin.
      Work.sink = Work.LOOP.once();
      var begun = new CountDownLatch(CROWD + locks.size());
      Crowd.start(
          CROWD + locks.size(),
          index -> {
            begun.countDown();
            while (index < locks.size()) {
              hold(locks.get(index), length);
            }
            Work.forever();
          });
      if (!begun.await(15, TimeUnit.SECONDS)) {
        throw new AssertionError("the crowd has not begun");
      }
      List<Heartbeat> waiters = locks.stream().map(Convoy::startWaiter).toList();
      Thread.sleep(2_000);
      Figures.print(
          "longest gap",
          waiters.stream().mapToLong(Heartbeat::longestGapMillis).max().orElseThrow());
    }

    private static Heartbeat startWaiter(ReentrantLock lock) {
      return Heartbeat.start(
          Thread.ofVirtual(),
          () -> {
            Thread.sleep(5);
            hold(lock, Duration.ZERO);
          });
    }

    private static void hold(ReentrantLock lock, Duration length) {
      lock.lock();
      try {
        Work.compute(length);
      } finally {
        lock.unlock();
      }
    }
  }

  @Test
  void aLockThatIsHeldBrieflyAndOftenFormsNoConvoy() throws Exception {
    Figures.of(Figures.twoProcessors(), Convoy.class, 1, 100_000)
        .assertFigure("longest gap")
        .isLessThan(600);
  }

  /** With no checks, and with the lock's own code interpreted, most pauses fall inside that. */
  @Test
  @EnabledForJreRange(minVersion = 25) // Earlier, nothing is paused.
  void aThreadThatIsTakingOrReleasingALockKeepsNobodyWaitingForItsTurn() throws Exception {
    Jvm jvm =
        Figures.twoProcessors()
            .with(
                "-Dheddle.exclude=*",
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=exclude,java.util.concurrent.locks.*::*");
    Figures.of(jvm, Convoy.class, 4, 0).assertFigure("longest gap").isLessThan(600);
  }
}
