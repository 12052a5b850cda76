package dev.heddle;

import dev.heddle.testing.Await;
import java.lang.ref.WeakReference;
import java.util.List;

/** Shows that objects are no longer referenced. */
final class Garbage {
  private Garbage() {}

  static void awaitCollected(List<? extends WeakReference<?>> references) throws Exception {
    Await.until(
        "the objects are collected",
        () -> {
          System.gc();
          return references.stream().allMatch(reference -> reference.refersTo(null));
        });
  }
}
