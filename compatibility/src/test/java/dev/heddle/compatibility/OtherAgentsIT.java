package dev.heddle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Scheduler;
import dev.heddle.testing.Await;
import dev.heddle.testing.Jvm;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jacoco.agent.rt.RT;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.Mockito;

class OtherAgentsIT {
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void coverageAndMocksWorkBeforeOrAfterHeddle(boolean heddleFirst, @TempDir Path folder)
      throws Exception {
    Path coverage = folder.resolve("coverage.exec");
    var agents = new ArrayList<String>();
    agents.add("-javaagent:" + Jvm.sourceOf(RT.class) + "=includes=*Program*,destfile=" + coverage);
    agents.add("-javaagent:" + Jvm.sourceOf(Mockito.class));
    agents.add(heddleFirst ? 0 : 2, "-javaagent:" + Jvm.JAR);
    agents.addAll(List.of("-Dheddle.required", "-Dheddle.procs=2"));
    Jvm.plain().with(agents.toArray(String[]::new)).run(Program.class).succeeded();
    assertThat(coverage).binaryContent().asString().contains("OtherAgentsIT$Program");
  }

  /** Mockito retransforms this class for its mock, which must keep its checks. */
  static final class Program {
    long fibonacci(int index) {
      return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
    }

    void spin() {
      while (true) {
        Thread.onSpinWait();
      }
    }

    @SuppressWarnings("DirectInvocationOnMock") // Whether the mock works is the question.
    public static void main(String[] arguments) throws Exception {
      Program mock = Mockito.mock(Program.class);
      Mockito.when(mock.fibonacci(90)).thenReturn(-1L);
      var started = new CountDownLatch(60);
      for (int index = 0; index < 60; index++) {
        Runnable work = index % 2 == 0 ? new Program()::spin : () -> new Program().fibonacci(90);
        Thread.startVirtualThread(
            () -> {
              started.countDown();
              work.run();
            });
      }
      Await.until("all have run", () -> started.getCount() == 0);
      assertThat(Scheduler.global().stats().preemptions()).isGreaterThan(30);
      assertThat(mock.fibonacci(90)).isEqualTo(-1);
    }
  }
}
