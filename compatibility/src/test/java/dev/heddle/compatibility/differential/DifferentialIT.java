package dev.heddle.compatibility.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real libraries give the same results under frequent preemption as on a stock JDK. */
class DifferentialIT {
  private static List<String> stock;

  private static List<String> linesOf(Jvm jvm, Path folder) throws Exception {
    return jvm.with(
            "-Djdk.virtualThreadScheduler.parallelism=2",
            "-Djava.io.tmpdir=" + folder,
            "--enable-native-access=ALL-UNNAMED",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED")
        .run(Workload.class, folder.toString())
        .succeeded()
        .out()
        .lines()
        .toList();
  }

  @BeforeAll
  static void runOnAStockJdk(@TempDir Path folder) throws Exception {
    stock = linesOf(Jvm.plain(), folder);
    assertThat(stock).hasSize(8);
  }

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Serial"})
  void everyDigestIsTheStockJdks(String collector, @TempDir Path folder) throws Exception {
    Jvm jvm =
        Jvm.agent().with("-Dheddle.required", "-Dheddle.slice=1ms", "-XX:+Use" + collector + "GC");
    List<String> lines = linesOf(jvm, folder);
    assertThat(lines.subList(0, lines.size() - 1)).isEqualTo(stock);
    assertThat(Long.parseLong(lines.getLast().replace(Workload.GAVE_WAY, ""))).isGreaterThan(100);
  }
}
