package dev.heddle.agent.harm;

import dev.heddle.testing.Pthreads;
import dev.heddle.testing.Work;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Native libraries bind locks and values to the OS thread, across stretches of Java that never
 * block.
 */
class NativeAffinityIT {
  static final class Program {
    public static void main(String[] arguments) throws Exception {
      Work work = Work.valueOf(arguments[0]);
      Work.sink = work.once() + Pthreads.self();
      var refused = new AtomicInteger();
      var overwritten = new AtomicInteger();
      Crowd.start(
              24,
              index -> {
                MemorySegment mutex = Pthreads.newMutex();
                Pthreads.lock(mutex);
                Pthreads.setLocal(index);
                Work.compute(Duration.ofMillis(15));
                Work.sink = work.once();
                if (Pthreads.local() != index) {
                  overwritten.incrementAndGet();
                }
                if (!Pthreads.unlock(mutex)) {
                  refused.incrementAndGet();
                }
              })
          .join();
      Figures.print("refused unlocks", refused.get());
      Figures.print("overwritten values", overwritten.get());
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LOOP", "REGEX"})
  void aComputationHasItsOsThreadToItself(Work work) throws Exception {
    Figures figures = Figures.of(Figures.twoProcessors(), Program.class, work);
    figures.assertFigure("refused unlocks").isZero();
    figures.assertFigure("overwritten values").isZero();
  }
}
