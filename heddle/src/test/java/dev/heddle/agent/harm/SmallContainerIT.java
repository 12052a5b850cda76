package dev.heddle.agent.harm;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/**
 * Under the Serial collector a counted loop has no safepoint, so a collection waits for every such
 * loop that is running. On one CPU a stock JDK runs one at a time.
 */
class SmallContainerIT {
  static final class Program {
    private static final int ROUNDS = 80_000_000;

    @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the allocation.
    static volatile byte[] garbage;

    public static void main(String[] arguments) throws Exception {
      for (int warmUp = 0; warmUp < 5_000; warmUp++) {
        Work.sink = Work.mix(10_000);
      }
      long start = System.nanoTime();
      Work.sink = Work.mix(ROUNDS);
      Figures.print("one loop", Duration.ofNanos(System.nanoTime() - start).toMillis());
      Heartbeat allocator =
          Heartbeat.start(
              Thread.ofPlatform().daemon(),
              () -> {
                garbage = new byte[200_000];
                Thread.sleep(1);
              });
      Crowd.start(
          16,
          unused -> {
            while (true) {
              Work.sink = Work.mix(ROUNDS);
            }
          });
      Thread.sleep(2_000);
      Figures.print("longest stall", allocator.longestGapMillis());
    }
  }

  @Test
  void platformThreadsStallForFewLoopsAtATime() throws Exception {
    assertStallsAreBrief("taskset", "-c", "0");
  }

  /** The launcher needs to be told where its libraries are, since it reads that from there too. */
  @Test
  void soTheyDoWithoutTheProcFileSystem() throws Exception {
    String hide = "mount -t tmpfs none /proc";
    var trial = new ProcessBuilder("sh", "-c", "unshare --map-root-user --mount " + hide);
    assumeTrue(Jvm.finish(trial).exitCode() == 0, "a process may have mounts of its own");
    String script = hide + " && LD_LIBRARY_PATH=\"$0/lib\" exec taskset -c 0 \"$@\"";
    String home = System.getProperty("java.home");
    assertStallsAreBrief("unshare", "--map-root-user", "--mount", "sh", "-c", script, home);
  }

  private static void assertStallsAreBrief(String... launcher) throws Exception {
    Jvm jvm =
        Figures.withDefaults()
            .with("-XX:ActiveProcessorCount=1", "-XX:+UseSerialGC", "-Xmx64m")
            .through(launcher);
    Figures figures = Figures.of(jvm, Program.class);
    figures.assertFigure("longest stall").isLessThan(3 * figures.get("one loop") + 300);
  }
}
