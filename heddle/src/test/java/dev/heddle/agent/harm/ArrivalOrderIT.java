package dev.heddle.agent.harm;

import dev.heddle.testing.Work;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Sharing time equally among a burst would make every one of its requests late. */
class ArrivalOrderIT {
  private static final int REQUESTS = 60;

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      Work.compute(Duration.ofMillis(100));
      var finished = new long[REQUESTS];
      long start = System.nanoTime();
      Crowd.start(
              REQUESTS,
              index -> {
                Work.compute(Duration.ofMillis(25));
                finished[index] = System.nanoTime() - start;
              })
          .join();
      long halfTime = Arrays.stream(finished).max().orElseThrow() / 2;
      Figures.print("early arrivals done", doneBy(halfTime, finished, 0, REQUESTS / 2));
      Figures.print("late arrivals done", doneBy(halfTime, finished, REQUESTS / 2, REQUESTS));
    }

    private static long doneBy(long time, long[] finished, int from, int to) {
      return Arrays.stream(finished, from, to).filter(moment -> moment <= time).count();
    }
  }

  @Test
  void halfwayThroughABurstItsEarlyArrivalsAreDone() throws Exception {
    Figures figures = Figures.of(Figures.twoProcessors(), Program.class);
    figures.assertFigure("early arrivals done").isGreaterThanOrEqualTo(REQUESTS / 4);
    figures.assertFigure("late arrivals done").isLessThan(figures.get("early arrivals done") / 2);
  }
}
