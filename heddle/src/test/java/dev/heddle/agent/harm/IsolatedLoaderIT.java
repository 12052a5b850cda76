package dev.heddle.agent.harm;

import java.io.IOException;
import java.io.InputStream;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Script engines and plug-in hosts let their guests see only a list of the JDK's classes. */
class IsolatedLoaderIT {
  /** It needs no class but those in {@link Sandbox#ALLOWED}. */
  public static final class Guest implements Callable<Long> {
    @Override
    public Long call() {
      long sum = 0;
      for (long value = 1; value <= 20_000_000; value++) {
        sum += value;
      }
      return sum;
    }
  }

  static final class Sandbox extends ClassLoader {
    static final Set<String> ALLOWED =
        Set.of("java.lang.Object", "java.lang.Long", "java.util.concurrent.Callable");

    Sandbox() {
      super(null);
    }

    Class<?> admit(Class<?> guest) throws IOException {
      String resource = guest.getName().replace('.', '/') + ".class";
      try (InputStream in = ClassLoader.getSystemResourceAsStream(resource)) {
        byte[] bytes = in.readAllBytes();
        return defineClass(guest.getName(), bytes, 0, bytes.length);
      }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!ALLOWED.contains(name)) {
        throw new ClassNotFoundException(name + " is not allowed");
      }
      return super.loadClass(name, resolve);
    }
  }

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      var guest = (Callable<?>) new Sandbox().admit(Guest.class).getConstructor().newInstance();
      var total = new AtomicLong((Long) guest.call());
      Crowd.start(8, unused -> total.addAndGet((Long) guest.call())).join();
      Figures.print("total", total.get());
    }
  }

  @Test
  void aGuestThatCannotSeeTheBridgeRunsItsLoops() throws Exception {
    Figures.of(Figures.twoProcessors(), Program.class)
        .assertFigure("total")
        .isEqualTo(9 * new Guest().call());
  }
}
