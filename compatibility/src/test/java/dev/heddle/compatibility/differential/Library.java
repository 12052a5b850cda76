package dev.heddle.compatibility.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A use of a library whose result depends on nothing but its input. */
interface Library extends AutoCloseable {
  /** Computes for some milliseconds on the input that {@code random} gives. */
  String use(SplittableRandom random) throws Exception;

  /** What all uses together have left behind, in whatever order they ran. */
  default String outcome() {
    return "";
  }

  @Override
  default void close() {}

  /** Short words from a small alphabet, so that many repeat. */
  static List<String> words(SplittableRandom random, int count) {
    var words = new ArrayList<String>();
    for (int index = 0; index < count; index++) {
      words.add(Integer.toString(random.nextInt(1 << random.nextInt(4, 24)), 20));
    }
    return words;
  }
}
