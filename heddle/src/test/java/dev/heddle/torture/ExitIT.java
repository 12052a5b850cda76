package dev.heddle.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The JVM ends when it is told to, although goroutines are being paused inside the JDK. */
class ExitIT {
  private static final int STATUS = 7;
  private static final String HOOK_RAN = "the hook ran";

  enum Ending {
    EXIT,
    HALT,
    RETURN
  }

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      Ending ending = Ending.valueOf(arguments[0]);
      Runtime.getRuntime().addShutdownHook(new Thread(Program::hook));
      for (int index = 0; index < 12; index++) {
        Work work = index % 2 == 0 ? Work.REGEX : Work.BIG_INTEGER;
        Thread.startVirtualThread(
            () -> {
              while (true) {
                Work.sink = work.once();
              }
            });
      }
      Thread.Builder builder =
          arguments[1].equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform();
      builder.start(() -> end(ending)).join();
    }

    private static void end(Ending ending) {
      LockSupport.parkNanos(new SplittableRandom().nextLong(200_000_000, 400_000_000));
      if (ending == Ending.EXIT) {
        System.exit(STATUS);
      } else if (ending == Ending.HALT) {
        Runtime.getRuntime().halt(STATUS);
      }
    }

    /** Needs the scheduler to go on working while the JVM shuts down. */
    private static void hook() {
      try {
        Thread.startVirtualThread(() -> System.out.print(HOOK_RAN)).join();
      } catch (InterruptedException unexpected) {
        throw new AssertionError(unexpected);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "EXIT, platform", "EXIT, virtual",
    "HALT, platform", "HALT, virtual",
    "RETURN, platform"
  })
  @Timeout(30)
  void theJvmEndsBesideComputationsInsideTheJdk(Ending ending, String caller) throws Exception {
    Jvm.Result result =
        Jvm.agent()
            .with("-Dheddle.required", "-Dheddle.procs=2", "-Dheddle.slice=1ms")
            .run(Program.class, ending.name(), caller);
    assertThat(result.err()).isEmpty();
    assertThat(result.exitCode()).isEqualTo(ending == Ending.RETURN ? 0 : STATUS);
    assertThat(result.out()).isEqualTo(ending == Ending.HALT ? "" : HOOK_RAN);
  }
}
