package dev.heddle.benchmarks.preemption;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.Objects;

/** A loop that calls nothing and never ends. */
final class Spinner implements Runnable {
  /** The same code in a hidden class, which the JVM shows to no agent's transformer. */
  static Runnable hidden() throws IOException, ReflectiveOperationException {
    try (InputStream file = Spinner.class.getResourceAsStream("Spinner.class")) {
      byte[] bytes = Objects.requireNonNull(file).readAllBytes();
      Class<?> copy = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
      return copy.asSubclass(Runnable.class).getDeclaredConstructor().newInstance();
    }
  }

  @Override
  public void run() {
    for (long odd = 1; odd != 0; odd = odd * 31 | 1) {
      // An odd number is never zero.
    }
  }
}
