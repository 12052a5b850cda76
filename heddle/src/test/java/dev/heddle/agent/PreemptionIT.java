package dev.heddle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.agent.Spinners.Kind;
import dev.heddle.testing.Jvm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each kind of computation meets a fresh JVM, in which no check has been armed or added yet. */
class PreemptionIT {
  private static int workersBeside(Jvm jvm, Kind kind, int procs, int count) throws Exception {
    Jvm.Result result =
        jvm.with("-Dheddle.procs=" + procs)
            .run(Spinners.class, kind.name(), Integer.toString(count))
            .succeeded();
    assertThat(result.err()).isEmpty();
    return Integer.parseInt(result.out());
  }

  @ParameterizedTest
  @EnumSource
  void aHundredSpinnersAllAdvanceOnFewThreads(Kind kind) throws Exception {
    assertThat(workersBeside(Jvm.agent(), kind, 2, 100)).isLessThanOrEqualTo(32);
  }

  @ParameterizedTest
  @CsvSource({
    "LOOP, 1", "LOOP, 8",
    "RECURSION, 1", "RECURSION, 8",
    "STREAM, 1", "STREAM, 8",
    "REGEX, 1", "REGEX, 8"
  })
  void soDoFiftyForEachProcessor(Kind kind, int procs) throws Exception {
    // With more Ps than cores, threads also block on the JVM's locks, and those are handed off too.
    assertThat(workersBeside(Jvm.agent(), kind, procs, 50 * procs)).isLessThan(30 + 10 * procs);
  }

  @Test
  void excludedSpinnersLoseTheirProcessorsInstead() throws Exception {
    Jvm jvm = Jvm.agent().with("-Dheddle.exclude=dev.heddle.agent");
    assertThat(workersBeside(jvm, Kind.LOOP, 2, 12)).isGreaterThan(12);
  }
}
