package dev.heddle.internal.agent.bytecode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Scheduler;
import dev.heddle.internal.agent.bytecode.Loop.Accumulator;
import dev.heddle.internal.jdk.Bridge;
import dev.heddle.testing.Await;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A loop with checks gives the results of the same loop left alone. */
class LoopChecksUnderAgent {
  private static final int LONGEST = 5_000;
  private static final int[] ENDS = {Integer.MIN_VALUE + LONGEST, -1, 1_024, Integer.MAX_VALUE};

  @SuppressWarnings("NonFinalStaticField") // A loop that calls nothing can read only a field.
  private static volatile int limit;

  /** The agent leaves alone what this loads. */
  private static final class BlindLoader extends URLClassLoader {
    BlindLoader() {
      super(
          new URL[] {CountedLoops.class.getProtectionDomain().getCodeSource().getLocation()}, null);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (name.equals(Bridge.NAME)) {
        throw new ClassNotFoundException(name);
      }
      return super.loadClass(name, resolve);
    }
  }

  static Stream<String> loops() {
    return Arrays.stream(CountedLoops.class.getDeclaredMethods())
        .filter(
            method -> Modifier.isPublic(method.getModifiers()) && method.getParameterCount() == 2)
        .map(Method::getName);
  }

  private static boolean arm(Class<?> type, String method) {
    boolean armed = false;
    for (Sites.Kind kind : Sites.Kind.values()) {
      armed |= Sites.arm(Sites.of(type.getName(), method, kind));
    }
    return armed;
  }

  @AfterEach
  void disarm() {
    Sites.disarmAll();
  }

  @ParameterizedTest
  @MethodSource("loops")
  void theResultsAreTheSameArmedOrNot(String name) throws Exception {
    Method cut = CountedLoops.class.getMethod(name, int.class, int.class);
    try (var loader = new BlindLoader()) {
      Method whole =
          loader.loadClass(CountedLoops.class.getName()).getMethod(name, int.class, int.class);
      var comparison =
          new FutureTask<Void>(
              () -> {
                compare(cut, whole);
                assertThat(arm(CountedLoops.class, name)).isTrue();
                compare(cut, whole);
                return null;
              });
      Thread.startVirtualThread(comparison);
      comparison.get();
    }
  }

  private static void compare(Method cut, Method whole) throws ReflectiveOperationException {
    var random = new Random(1);
    for (int trial = 0; trial < 100; trial++) {
      int to = ENDS[trial % ENDS.length] - random.nextInt(3);
      int from = to - List.of(0, 1, 1_024, 1_025, random.nextInt(LONGEST - 3)).get(trial % 5);
      assertThat(cut.invoke(null, from, to))
          .as("from %d to %d", from, to)
          .isEqualTo(whole.invoke(null, from, to));
    }
  }

  @Test
  void aLimitThatFailsDoesSoOnItsOwnLine() throws Exception {
    try (var loader = new BlindLoader()) {
      Method whole = loader.loadClass(CountedLoops.class.getName()).getMethod("losingItsArray");
      assertThat(CountedLoops.losingItsArray()).isEqualTo(whole.invoke(null));
    }
  }

  private static Loop loopOf(String name) throws IOException {
    try (InputStream in = CountedLoops.class.getResourceAsStream("CountedLoops.class")) {
      var file = new ClassBytes(in.readAllBytes());
      int method =
          IntStream.of(file.methods())
              .filter(each -> file.isText(each + 2, name))
              .findFirst()
              .orElseThrow();
      return new Code(file, file.codeOf(method)).loops().getFirst();
    }
  }

  @Test
  void aLoopWhoseTestHasALineOfItsOwnIsNotCut() throws IOException {
    assertThat(loopOf("below").test).isPositive();
    assertThat(loopOf("withATestOnItsOwnLine").test).isNegative();
  }

  @Test
  void accumulatorsAreTheNumbersThatPassFromTurnToTurn() throws IOException {
    assertThat(loopOf("withTwoIntegers").accumulators)
        .containsExactly(new Accumulator(2, 0), new Accumulator(3, 1));
    assertThat(loopOf("withTwoFractions").accumulators)
        .containsExactly(new Accumulator(2, 3), new Accumulator(4, 2));
    assertThat(loopOf("withVariablesOfItsOwn").accumulators).isEmpty();
  }

  private static long countSlowly() {
    long hash = 1;
    for (int index = Integer.MIN_VALUE; index < limit; index++) {
      hash = hash * 31 % 1_000_003 * 31 % (1_000_033 + (index & 1)) + 1;
    }
    return hash;
  }

  @Test
  void aRunParksBetweenTwoStrips() throws Exception {
    limit = Integer.MAX_VALUE;
    try (var scheduler = Scheduler.builder().procs(1).build()) {
      List<Thread> threads =
          Stream.generate(() -> scheduler.go(LoopChecksUnderAgent::countSlowly)).limit(2).toList();
      try {
        Await.until(
            "one parks", () -> threads.stream().anyMatch(LoopChecksUnderAgent::isBetweenStrips));
      } finally {
        limit = Integer.MIN_VALUE;
      }
    }
  }

  @Test
  void aLoopThatIsArmedMidwayIsNotHeldToTheStripOfAnEarlierOne() throws Exception {
    limit = Integer.MAX_VALUE;
    assertThat(CountedLoops.below(0, 0)).isZero(); // Loading the class makes its sites present.
    assertThat(arm(CountedLoops.class, "below")).isTrue();
    try (var scheduler = Scheduler.builder().procs(1).build()) {
      Thread first =
          scheduler.go(
              () -> {
                var unused = CountedLoops.below(Integer.MAX_VALUE - 1, Integer.MAX_VALUE);
                countSlowly();
              });
      try {
        Await.until("it counts", () -> isIn(first, "countSlowly"));
        arm(LoopChecksUnderAgent.class, "countSlowly");
        scheduler.go(LoopChecksUnderAgent::countSlowly);
        Await.until("it parks", () -> isBetweenStrips(first));
      } finally {
        limit = Integer.MIN_VALUE;
      }
    }
  }

  private static boolean isBetweenStrips(Thread thread) {
    return isIn(thread, "beginStrip", "awaitProcessor");
  }

  private static boolean isIn(Thread thread, String... methods) {
    return Arrays.stream(thread.getStackTrace())
        .map(StackTraceElement::getMethodName)
        .toList()
        .containsAll(List.of(methods));
  }
}
