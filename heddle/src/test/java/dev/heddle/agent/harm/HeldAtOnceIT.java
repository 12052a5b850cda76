package dev.heddle.agent.harm;

import dev.heddle.testing.Work;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a computation holds, such as descriptors or a pool's permits, is held by few at once. */
class HeldAtOnceIT {
  private static final int REQUESTS = 200;

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      Work.compute(Duration.ofMillis(100));
      var release = new CountDownLatch(Boolean.parseBoolean(arguments[0]) ? 1 : 0);
      var holding = new AtomicInteger();
      var most = new AtomicInteger();
      var crowd =
          Crowd.start(
              REQUESTS,
              unused -> {
                release.await();
                most.accumulateAndGet(holding.incrementAndGet(), Math::max);
                Work.compute(Duration.ofMillis(8));
                holding.decrementAndGet();
              });
      Thread.sleep(200);
      release.countDown();
      crowd.join();
      Figures.print("held at once", most.get());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBurstIsBegunAFewAtATime(boolean releasedByALatch) throws Exception {
    Figures.of(Figures.twoProcessors(), Program.class, releasedByALatch)
        .assertFigure("held at once")
        .isLessThan(REQUESTS / 5);
  }
}
