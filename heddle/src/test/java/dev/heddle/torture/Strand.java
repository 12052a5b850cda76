package dev.heddle.torture;

import java.util.SplittableRandom;

/** One kind of work. A round leaves nothing behind, and throws if anything was lost or wrong. */
@FunctionalInterface
interface Strand {
  void round(SplittableRandom random) throws Exception;
}
