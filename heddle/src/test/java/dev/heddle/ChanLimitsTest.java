package dev.heddle;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.heddle.testing.Jvm;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What needs a JVM of its own: no flag, a small heap, an exhausted stack. */
class ChanLimitsTest {
  @Test
  void allButStartingGoroutinesWorksWithNoFlag() throws Exception {
    assertThat(Jvm.plain().run(NoFlag.class).succeeded().err()).isEmpty();
  }

  @Test
  void memoryFollowsWhatIsHeld() throws Exception {
    Jvm.library().with("-Xmx32m").run(SmallHeap.class).succeeded();
  }

  @Test
  void exhaustionLeavesNoLockHeld() throws Exception {
    Jvm.library().with("-Xmx32m", "-Xss256k", "-XX:+UseSerialGC").run(Exhaustion.class).succeeded();
  }

  static final class NoFlag {
    public static void main(String[] arguments) throws Exception {
      try (var crew = Crew.withoutGoroutines()) {
        Storm.run(crew, 0, 1);
        Storm.run(crew, 4, 2);
      }
      Chan<String> events = Chan.unbuffered();
      Context.background().withTimeout(ofMillis(1)).child().onCancel(events::close);
      assertThat(events.receive()).isNull();
      assertThat(Ticker.every(ofMillis(1)).receive()).isNotNull();

      var waitGroup = new WaitGroup();
      waitGroup.add(1);
      Alarm.after(ofMillis(1), waitGroup::done);
      assertRefused(() -> waitGroup.go(() -> {}));
      waitGroup.await();
      try (var group = ErrGroup.open(Context.background(), 1)) {
        assertRefused(() -> group.go(() -> {}));
        assertRefused(() -> group.go(() -> {}));
        group.await();
      }
    }

    private static void assertRefused(Task start) {
      assertThatIllegalStateException()
          .isThrownBy(start::run)
          .withMessageContainingAll("-javaagent", "--add-opens");
    }
  }

  static final class SmallHeap {
    public static void main(String[] arguments) throws Exception {
      try (var crew = Crew.ofGoroutines(1)) {
        crew.run(SmallHeap::cancelTimeouts).get();
        crew.run(SmallHeap::fillAndDrain).get();
        loseSelects(crew);
      }
      reuseOps();
    }

    private static void cancelTimeouts() {
      Context parent = Context.background().child();
      for (int round = 0; round < 100_000; round++) {
        var payload = new byte[64 * 1024];
        try (var context = parent.withTimeout(ofHours(1))) {
          context.onCancel(() -> payload[0]++).close();
          Alarm.after(ofHours(1), () -> payload[0]++).stop();
        }
      }
      assertThat(parent.isCancelled()).isFalse();
    }

    private static void fillAndDrain() throws InterruptedException {
      List<Chan<String>> chans =
          Stream.generate(() -> Chan.<String>buffered(Integer.MAX_VALUE)).limit(12).toList();
      for (Chan<String> chan : chans) {
        for (int round = 0; round < 1_000_000; round++) {
          chan.send("value");
        }
        while (chan.size() > 1) {
          chan.receive();
        }
      }
      assertThat(chans).allMatch(chan -> chan.size() == 1);
    }

    private static void loseSelects(Crew crew) throws Exception {
      Chan<Integer> idle = Chan.unbuffered();
      Chan<Integer> busy = Chan.unbuffered();
      crew.run(
          () -> {
            for (int round = 0; round < 2_000_000; round++) {
              busy.send(0);
            }
            busy.close();
          });
      // Every other select finds the sender waiting, so a million of them queue on idle.
      crew.run(
              () -> {
                while (!busy.isDrained()) {
                  Select.await(idle.receiving(), busy.receiving());
                }
              })
          .get();
      assertThat(idle.trySend(0)).isFalse();
    }

    private static void reuseOps() throws InterruptedException {
      var ops = new ArrayList<Op>(List.of(Select.timeout(ofNanos(1))));
      Stream.generate(() -> Chan.unbuffered().receiving()).limit(1000).forEach(ops::add);
      Select.await(ops);
      var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int round = 0; round < 1000; round++) {
        Select.await(ops);
      }
      long bytes = threads.getCurrentThreadAllocatedBytes() - before;
      assertThat(bytes / 1000).as("bytes for a select of 1,000 ops").isLessThan(100);
    }
  }

  static final class Exhaustion {
    private static final Chan<String> CHAN = Chan.buffered(3);
    private static final Context ROOT = Context.background().child();
    private static final Alarm ALARM = Alarm.after(ofHours(1));
    private static final AtomicInteger OVERFLOWS = new AtomicInteger();
    private static volatile Object ballast;

    public static void main(String[] arguments) throws Exception {
      useEverything(); // A class whose initialiser overflows is lost for good, so load them first.
      try (var crew = Crew.ofGoroutines(1)) {
        for (int round = 0; round < 20; round++) {
          crew.run(Exhaustion::useAtEveryDepth).get();
          useEverything();
        }
        assertThat(OVERFLOWS.get()).isPositive();
        crew.run(Exhaustion::fillTheHeap).get();
        crew.run(Exhaustion::expireWhileTheHeapIsFull).get();
      }
    }

    /** Recurses until the stack is full, then tries on the way back until there is room. */
    @SuppressWarnings("InfiniteRecursion")
    private static boolean useAtEveryDepth() throws InterruptedException {
      try {
        if (useAtEveryDepth()) {
          return true;
        }
        useEverything();
        return true;
      } catch (StackOverflowError overflow) {
        OVERFLOWS.incrementAndGet();
        return false;
      }
    }

    private static void useEverything() throws InterruptedException {
      CHAN.trySend("value");
      Select.await(CHAN.receiving(), CHAN.sending("value"));
      CHAN.tryReceive();
      ROOT.child().close();
      ALARM.reset(ofHours(1));
      Select.await(ALARM.receiving(), ROOT.done(), Select.timeout(ofNanos(1)));
    }

    private static void expireWhileTheHeapIsFull() throws InterruptedException {
      Select.await(ROOT.withTimeout(ofMillis(1)).done());
      long end = System.nanoTime() + 1_100_000_000;
      Context context = ROOT.withTimeout(ofSeconds(1));
      while (System.nanoTime() < end) {
        try {
          ballast = new Object[] {ballast};
        } catch (OutOfMemoryError full) {
          // Keep it full until the deadline has passed.
        }
      }
      ballast = null;
      Op done = context.done();
      assertThat(Select.await(done, Select.timeout(ofSeconds(15)))).isSameAs(done);
    }

    private static void fillTheHeap() throws InterruptedException {
      Chan<String> chan = Chan.buffered(Integer.MAX_VALUE);
      int sent = 0;
      try {
        for (; sent < Integer.MAX_VALUE; sent++) {
          chan.send("value");
        }
      } catch (OutOfMemoryError full) {
        for (; sent > 0 && chan.tryReceive() != null; sent--) {
          // Draining frees the heap.
        }
      }
      assertThat(sent).isZero();
      assertThat(chan.size()).isZero();
    }
  }
}
