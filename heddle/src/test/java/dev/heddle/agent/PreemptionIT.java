package dev.heddle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.agent.Spinners.Kind;
import dev.heddle.testing.Jvm;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each kind of computation meets a fresh JVM, in which no check has been armed yet. */
class PreemptionIT {
  /** Taking turns with the spinners, a sleeper would be late by half a second. */
  private static void assertPromptAndFewCompute(Jvm jvm, Kind kind, int procs, int count)
      throws Exception {
    Jvm.Result result =
        jvm.with("-Dheddle.procs=" + procs)
            .run(Spinners.class, kind.name(), Integer.toString(count))
            .succeeded();
    assertThat(result.err()).isEmpty();
    String[] figures = result.out().split(" ", -1);
    assertThat(Long.parseLong(figures[0])).as("median round, ms").isLessThan(25L * procs);
    // Loops that wait by spinning pass their processors on all the time, and the kernel counts both
    // threads of such a hand-over as ready.
    long most = (kind == Kind.SPIN_WAIT ? 5L : 2L) * procs + 1;
    assertThat(Long.parseLong(figures[1])).as("busy threads").isBetween(1L, most);
  }

  @ParameterizedTest
  @EnumSource
  void aSleeperAndASocketStayPromptBesideFortySpinners(Kind kind) throws Exception {
    assertPromptAndFewCompute(Jvm.agent(), kind, 2, 40);
  }

  @ParameterizedTest
  @CsvSource({"LOOP, 1", "LOOP, 8", "RECURSION, 1", "REGEX, 2"})
  void andBesideFiftyForEachProcessor(Kind kind, int procs) throws Exception {
    assertPromptAndFewCompute(Jvm.agent(), kind, procs, 50 * procs);
  }

  @Test
  void excludedSpinnersArePausedInstead() throws Exception {
    Jvm jvm = Jvm.agent().with("-Dheddle.exclude=dev.heddle.agent");
    assertPromptAndFewCompute(jvm, Kind.LOOP, 2, 40);
  }

  @ParameterizedTest
  @CsvSource({"COUNTED_LOOPS, Serial", "COUNTED_LOOPS, Parallel", "SORTING, Serial", "REGEX, Z"})
  void otherCollectorsStopThemToo(Kind kind, String collector) throws Exception {
    assertPromptAndFewCompute(Jvm.agent().with("-XX:+Use" + collector + "GC"), kind, 1, 30);
  }

  /** Such a thread pins its arrays, and a collection would wait for as long as it was paused. */
  @ParameterizedTest
  @CsvSource({"Serial", "Z", "G1"})
  void collectionsGoOnBesideCompression(String collector) throws Exception {
    Jvm.Result result = Jvm.agent().with("-XX:+Use" + collector + "GC").run(Collects.class);
    assertThat(Long.parseLong(result.succeeded().out())).as("slowest, ms").isLessThan(2_000);
  }

  static class Collects {
    public static void main(String[] arguments) throws Exception {
      Spinners.start(Kind.COMPRESSION, 8).await();
      long slowest = 0;
      for (int round = 0; round < 8; round++) {
        Thread.sleep(50);
        long start = System.nanoTime();
        System.gc();
        slowest = Math.max(slowest, System.nanoTime() - start);
      }
      System.out.print(slowest / 1_000_000);
    }
  }

  @Test
  void comparingListsInACrowdThrowsNothing() throws Exception {
    assertThat(Jvm.agent().run(Compares.class).succeeded().out()).isEqualTo("16 equal");
  }

  /** Linking a method handle compares lists too, so a check in there would reach itself. */
  static class Compares {
    public static void main(String[] arguments) throws Exception {
      String address = "http://localhost/" + "a".repeat(200);
      var left = new ArrayList<>(Collections.nCopies(200_000, URI.create(address)));
      var right = new ArrayList<>(Collections.nCopies(200_000, URI.create(address)));
      Callable<Boolean> compare = () -> left.equals(right);
      int equal = 0;
      try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
        for (Future<Boolean> result : executor.invokeAll(Collections.nCopies(16, compare))) {
          equal += result.get() ? 1 : 0;
        }
      }
      System.out.print(equal + " equal");
    }
  }
}
