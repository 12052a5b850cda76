package dev.heddle.internal.agent.preempt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.agent.bytecode.CheckInserter;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * With checks in every possible place, each class of real jars passes the JVM's own verifier, and
 * keeps its jumps, handlers, lines, variables and frames.
 */
class RealJarsIT {
  /** Child first. Under the agent, what it defines gets the checks of load time. */
  private static final class FreshLoader extends ClassLoader {
    private final Set<String> names;
    private final boolean comparesListings;

    FreshLoader(List<String> names, boolean comparesListings) {
      super(RealJarsIT.class.getClassLoader());
      this.names = Set.copyOf(names);
      this.comparesListings = comparesListings;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (!names.contains(name)) {
        return super.loadClass(name, resolve);
      }
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
        byte[] bytes = comparesListings ? checked(in.readAllBytes()) : in.readAllBytes();
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException unreadable) {
        throw new UncheckedIOException(unreadable);
      }
    }

    /** Inserts the checks, and asserts that every loop got one and that nothing else changed. */
    private static byte[] checked(byte[] bytes) {
      byte[] changed = Objects.requireNonNullElse(CheckInserter.insert(bytes), bytes);
      var listing = new Listing(changed);
      assertThat(listing.lines).isEqualTo(new Listing(bytes).lines);
      assertThat(listing.unchecked).isSubsetOf("<clinit>");
      return changed;
    }

    /** Returns how many verified. The rest need an optional dependency that is absent. */
    int verifyAll() throws ClassNotFoundException {
      int verified = 0;
      for (String name : names) {
        try {
          // Asking for its members links a class, and so verifies it.
          var unused = loadClass(name).getDeclaredConstructors();
          verified++;
        } catch (NoClassDefFoundError | IllegalAccessError absent) {
          // Not a matter of verification.
        }
      }
      return verified;
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "com.google.common.collect.ImmutableList",
        "com.fasterxml.jackson.databind.ObjectMapper",
        "com.fasterxml.jackson.core.JsonParser",
        "io.netty.buffer.ByteBuf",
        "io.netty.util.NetUtil",
        "io.netty.channel.Channel",
        "kotlin.Unit",
        "org.eclipse.jdt.internal.compiler.Compiler"
      })
  void everyClassVerifies(String member) throws Exception {
    var path = Jvm.sourceOf(Class.forName(member, false, getClass().getClassLoader()));
    List<String> names;
    try (var jar = new JarFile(path.toFile())) {
      names =
          jar.stream()
              .map(JarEntry::getName)
              .filter(name -> name.endsWith(".class") && !name.contains("-"))
              .map(name -> name.replaceFirst("\\.class$", "").replace('/', '.'))
              .toList();
    }
    int changedBefore = CheckTransformer.CHANGED.get();
    int failedBefore = CheckTransformer.FAILED.get();
    int verified = new FreshLoader(names, false).verifyAll();
    int changed = CheckTransformer.CHANGED.get() - changedBefore;
    int failed = CheckTransformer.FAILED.get() - failedBefore;
    System.out.printf(
        "%s: %d classes, %d verified, %d given checks, %d left unchanged (%d of them by failure)%n",
        path.getFileName(), names.size(), verified, changed, names.size() - changed, failed);

    assertThat(failed).isZero();
    assertThat(changed).isPositive();
    assertThat(verified).isGreaterThan(names.size() * 9 / 10);
    assertThat(new FreshLoader(names, true).verifyAll()).isEqualTo(verified);
  }
}
