package dev.heddle.agent.harm;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import dev.heddle.testing.Work;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The properties of the JDK's scheduler mean under the agent what they mean without it. */
class SchedulerPropertiesIT {
  private static final String PREFIX = "-Djdk.virtualThreadScheduler.";
  private static final int THREADS = 24;

  /** Its threads never unmount, so each that is under way has a carrier to itself. */
  static final class Program {
    public static void main(String[] arguments) throws Exception {
      var underWay = new AtomicInteger();
      var most = new AtomicInteger();
      var finished = new AtomicInteger();
      // From JDK 26 on a thread unmounts to wait for a class that another is initialising.
      Native.sleepMicros(1);
      Work.compute(Duration.ofNanos(1));
      Crowd.start(
              THREADS,
              unused -> {
                most.accumulateAndGet(underWay.incrementAndGet(), Math::max);
                switch (arguments[0]) {
                  case "blocked" -> Native.sleepMicros(50_000);
                  case "computing" -> Work.compute(Duration.ofMillis(20));
                  default -> {}
                }
                underWay.decrementAndGet();
                finished.incrementAndGet();
              })
          .join();
      Figures.print("carriers at once", most.get());
      Figures.print("finished", finished.get());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"blocked", "computing"})
  void maxPoolSizeBoundsTheCarriers(String activity) throws Exception {
    Jvm jvm = Figures.twoProcessors().with(PREFIX + "maxPoolSize=4");
    Figures.of(jvm, Program.class, activity)
        .assertFigure("carriers at once")
        .isLessThanOrEqualTo(4);
  }

  @Test
  void theLargestParallelismIsAccepted() throws Exception {
    Jvm jvm = Figures.withDefaults().with(PREFIX + "parallelism=32767");
    Figures.of(jvm, Program.class, "brief").assertFigure("finished").isEqualTo(THREADS);
  }

  @Test
  void aLargerParallelismIsCutToMaxPoolSize() throws Exception {
    Jvm jvm = Figures.withDefaults().with(PREFIX + "parallelism=100000", PREFIX + "maxPoolSize=4");
    Figures.of(jvm, Program.class, "blocked").assertFigure("carriers at once").isBetween(2L, 4L);
  }
}
