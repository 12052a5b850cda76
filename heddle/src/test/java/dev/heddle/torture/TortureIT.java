package dev.heddle.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.os.Syscall;
import dev.heddle.testing.Jvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs {@link Torture} briefly in two settings, or through {@code bin/torture} at length in all.
 */
class TortureIT {
  private static final Integer CHOSEN_SECONDS = Integer.getInteger("torture.seconds");
  private static final int SECONDS = CHOSEN_SECONDS == null ? 4 : CHOSEN_SECONDS;
  private static final long SEED = Long.getLong("torture.seed", 1);

  enum Hardship {
    NONE,
    SMALL_HEAP,
    ONE_CORE,
    STOPPED_AND_CONTINUED
  }

  record Setting(boolean agent, int procs, String poller, String collector, Hardship hardship) {
    Jvm jvm() {
      String heap = hardship == Hardship.SMALL_HEAP ? "64m" : "256m";
      Jvm jvm =
          (agent ? Jvm.agent() : Jvm.library())
              .with(
                  "-Dheddle.procs=" + procs,
                  "-Dheddle.poller=" + (Syscall.supportsEpoll() ? poller : "nio"))
              .with("-XX:+Use" + collector + "GC", "-Xms" + heap, "-Xmx" + heap)
              .with("-XX:+AlwaysPreTouch");
      return hardship == Hardship.ONE_CORE ? jvm.through("taskset", "-c", "0") : jvm;
    }
  }

  static Stream<Setting> settings() {
    List<Setting> all =
        List.of(
            new Setting(true, 2, "epoll", "G1", Hardship.STOPPED_AND_CONTINUED),
            new Setting(false, 8, "nio", "Serial", Hardship.SMALL_HEAP),
            new Setting(true, 1, "epoll", "Z", Hardship.NONE),
            new Setting(true, 8, "epoll", "G1", Hardship.SMALL_HEAP),
            new Setting(true, 2, "nio", "Serial", Hardship.ONE_CORE),
            new Setting(true, 8, "nio", "Z", Hardship.STOPPED_AND_CONTINUED),
            new Setting(false, 1, "nio", "G1", Hardship.STOPPED_AND_CONTINUED),
            new Setting(false, 2, "epoll", "Z", Hardship.NONE),
            new Setting(false, 8, "epoll", "G1", Hardship.ONE_CORE),
            new Setting(false, 1, "epoll", "Serial", Hardship.NONE));
    return all.stream().limit(CHOSEN_SECONDS == null ? 2 : all.size());
  }

  @ParameterizedTest
  @MethodSource("settings")
  @Timeout(value = 7, unit = TimeUnit.DAYS) // The loop below keeps to the time that was chosen.
  void nothingIsLostLeakedOrStalled(Setting setting, @TempDir Path folder) throws Exception {
    Path log = folder.resolve("log");
    Process process =
        setting
            .jvm()
            .command(Torture.class.getName(), "" + SECONDS, "" + SEED)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      for (int second = 0; !process.waitFor(1, TimeUnit.SECONDS); second++) {
        assertThat(second)
            .as("seconds; output:%n%s", Files.readString(log))
            .isLessThan(3 * SECONDS + 120);
        if (setting.hardship() == Hardship.STOPPED_AND_CONTINUED) {
          signal(process, "STOP");
          Thread.sleep(5L << (second % 8));
          signal(process, "CONT");
        }
      }
    } finally {
      process.destroyForcibly();
    }
    String output = Files.readString(log);
    System.out.print(setting + ", seed " + SEED + ": " + output);
    assertThat(process.exitValue()).as(output).isZero();
    assertThat(output).hasLineCount(1);
  }

  private static void signal(Process process, String name) throws Exception {
    Jvm.finish(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()));
  }
}
