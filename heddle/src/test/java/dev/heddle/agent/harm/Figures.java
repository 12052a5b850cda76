package dev.heddle.agent.harm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.assertj.core.api.AbstractLongAssert;

/** The named numbers that a program printed, one to a line. */
record Figures(Map<String, Long> values) {
  /** Under the agent, with two processors on any machine. */
  static Jvm twoProcessors() {
    return withDefaults().with("-Djdk.virtualThreadScheduler.parallelism=2");
  }

  /** Under the agent, which must not turn itself off. */
  static Jvm withDefaults() {
    return Jvm.agent().with("-Dheddle.required", "--enable-native-access=ALL-UNNAMED");
  }

  /** Runs a program that must succeed, and must let no thread die of an exception. */
  static Figures of(Jvm jvm, Class<?> program, Object... arguments) throws Exception {
    String[] words = Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new);
    Jvm.Result result = jvm.run(program, words).succeeded();
    assertThat(result.err()).doesNotContain("Exception in thread");
    var values = new TreeMap<String, Long>();
    result
        .out()
        .lines()
        .map(line -> line.split(" = ", 2))
        .filter(parts -> parts.length == 2)
        .forEach(parts -> values.put(parts[0], Long.valueOf(parts[1])));
    return new Figures(values);
  }

  /** Called by the program. */
  static void print(String name, long value) {
    System.out.println(name + " = " + value);
  }

  long get(String name) {
    assertThat(values).containsKey(name);
    return values.get(name);
  }

  /** Begins an assertion whose failure shows every figure. */
  AbstractLongAssert<?> assertFigure(String name) {
    return assertThat(get(name)).as("%s, of %s", name, values);
  }
}
