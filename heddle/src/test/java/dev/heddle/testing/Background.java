package dev.heddle.testing;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.function.Executable;

/** Lets tests that mostly wait do so side by side. */
public final class Background {
  private static final int LIMIT_SECONDS = 80;

  private Background() {}

  /** Starts {@code body} now, and returns a test that waits for its outcome. */
  public static DynamicTest test(String name, Executable body) {
    var outcome = new CompletableFuture<Void>().orTimeout(LIMIT_SECONDS, TimeUnit.SECONDS);
    Thread.ofPlatform()
        .daemon()
        .start(
            () -> {
              try {
                body.execute();
                outcome.complete(null);
              } catch (Throwable failure) {
                outcome.completeExceptionally(failure);
              }
            });
    return DynamicTest.dynamicTest(name, outcome::get);
  }
}
