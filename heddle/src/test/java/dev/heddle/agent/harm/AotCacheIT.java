package dev.heddle.agent.harm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Classes that come ready linked from an AOT cache never pass through the agent. */
class AotCacheIT {
  static final class Program {
    public static void main(String[] arguments) throws Exception {
      boolean training = arguments.length > 0;
      Work.sink = Work.mix(1);
      Heartbeat sleeper = Heartbeat.sleeper();
      Crowd.start(training ? 0 : 32, unused -> Work.forever());
      Thread.sleep(training ? 0 : 2_000);
      Figures.print("longest gap", sleeper.longestGapMillis());
    }
  }

  @Test
  void spinnersFromTheCacheDoNotFreezeASleeper(@TempDir Path folder) throws Exception {
    // A cache can be made only from jars, and the last class path on a command line wins.
    String jar = folder.resolve("program.jar").toString();
    String classes = Jvm.sourceOf(Program.class).toString();
    String[] pack = {
      "cf", jar, "-C", classes, "dev/heddle/agent/harm", "-C", classes, "dev/heddle/testing"
    };
    assertThat(ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, pack))
        .isZero();
    Path cache = folder.resolve("program.aot");
    Jvm.plain()
        .with("-cp", jar, "--add-modules=java.instrument", "-XX:AOTCacheOutput=" + cache)
        .run(Program.class, "training")
        .succeeded();

    Path loaded = folder.resolve("loaded.log");
    Jvm jvm =
        Jvm.agent()
            .with("-Dheddle.required", "-Djdk.virtualThreadScheduler.parallelism=2")
            .with("-cp", jar, "-XX:AOTCache=" + cache, "-Xlog:class+load:file=" + loaded);
    Figures figures = Figures.of(jvm, Program.class);
    assertThat(Files.readAllLines(loaded))
        .filteredOn(line -> line.contains(Work.class.getName() + " source:"))
        .singleElement()
        .asString()
        .contains("shared objects file");
    figures.assertFigure("longest gap").isLessThan(1_200);
  }
}
