package dev.heddle.agent.harm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Preempting a recursion does nothing to its class, or to other threads that are running in it. */
class UntouchedClassesIT {
  static final class Program {
    static final String BEGUN = "main has begun";
    private static final AtomicLong TURNS = new AtomicLong();

    public static void main(String[] arguments) throws Exception {
      switch (arguments[0]) {
        case "speed" -> {
          Thread engine = Thread.ofPlatform().daemon().start(Program::turnForever);
          Thread.sleep(400);
          Figures.print("turns before", turnsPerCpuSecond(engine));
          recurseInACrowd();
          Figures.print("turns after", turnsPerCpuSecond(engine));
        }
        case "lines" -> {
          for (int round = 0; round < 2; round++) {
            System.out.println(new Throwable().getStackTrace()[0]);
            recurseInACrowd();
          }
        }
        default -> {
          System.out.println(BEGUN);
          recurseInACrowd();
          Crowd.start(8, unused -> Work.sink = Work.REGEX.once()).join();
        }
      }
    }

    private static void turnForever() {
      long value = 1;
      while (true) {
        for (int step = 0; step < 10_000; step++) {
          value = value * 31 + (value >>> 7) + step;
        }
        Work.sink = value;
        TURNS.incrementAndGet();
      }
    }

    private static long turnsPerCpuSecond(Thread engine) throws InterruptedException {
      ThreadMXBean threads = ManagementFactory.getThreadMXBean();
      long nanosBefore = threads.getThreadCpuTime(engine.threadId());
      long turnsBefore = TURNS.get();
      Thread.sleep(300);
      long nanos = threads.getThreadCpuTime(engine.threadId()) - nanosBefore;
      return (TURNS.get() - turnsBefore) * 1_000_000_000 / nanos;
    }

    private static void recurseInACrowd() throws InterruptedException {
      Crowd.start(6, unused -> Work.sink = fibonacci(37)).join();
    }

    private static long fibonacci(int index) {
      return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
    }
  }

  @Test
  void aPlatformThreadsLoopKeepsItsSpeed() throws Exception {
    Figures figures = Figures.of(Figures.twoProcessors(), Program.class, "speed");
    figures.assertFigure("turns after").isGreaterThan(figures.get("turns before") / 3);
  }

  @Test
  void aRunningMethodKeepsItsLineNumbers() throws Exception {
    String frames = Figures.twoProcessors().run(Program.class, "lines").succeeded().out();
    assertThat(frames.lines().distinct()).singleElement().asString().containsPattern("java:\\d+");
  }

  @Test
  void noClassIsRetransformedOnceTheProgramRuns() throws Exception {
    Jvm jvm = Figures.twoProcessors().with("-Xlog:redefine+class+load");
    String log = jvm.run(Program.class, "log").succeeded().out();
    assertThat(log.substring(log.indexOf(Program.BEGUN))).doesNotContain("redefined name=");
  }
}
