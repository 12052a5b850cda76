package dev.heddle.internal.agent;

import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.sched.Preemption;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Where the JDK's own code may be preempted. Parts of it keep state on the carrier between two
 * instructions, such as cached buffers, so only code that plainly computes gets checks, and such a
 * check yields only when its callers are as harmless.
 */
final class JdkCode {
  /** Packages, with those below them, that compute in ordinary heap state. */
  private static final List<String> COMPUTING =
      List.of(
          "java.math.",
          "java.text.",
          "java.time.",
          "java.util.function.",
          "java.util.random.",
          "java.util.regex.",
          "java.util.stream.",
          "java.util.zip.",
          "java.io.InputStream",
          "java.security.",
          "javax.crypto.",
          "com.sun.crypto.provider.",
          "sun.security.provider.",
          "sun.security.rsa.",
          "sun.security.ec.",
          "sun.security.util.math.",
          "com.sun.tools.javac.",
          "com.sun.org.apache.",
          "com.sun.imageio.",
          "java.awt.image.",
          "java.awt.geom.");

  /** Callers under which nothing may yield. */
  private static final List<String> DELICATE =
      List.of("java.lang.", "java.nio.", "sun.nio.", "jdk.internal.", "jdk.jfr.");

  private static final List<Class<?>> HARMLESS =
      List.of(Iterable.class, CharSequence.class, String.class);

  private static final int FRAMES_EXAMINED = 48;

  private JdkCode() {}

  static boolean isJdk(Module module) {
    return JdkModules.include(module.getName()) && module.getLayer() == ModuleLayer.boot();
  }

  /** Whether a class of the JDK, named with dots, may have checks. */
  static boolean mayYield(String className) {
    boolean collection =
        className.startsWith("java.util.") && className.lastIndexOf('.') == "java.util".length();
    return collection || startsWithAny(className, COMPUTING);
  }

  private static boolean startsWithAny(String name, List<String> prefixes) {
    for (String prefix : prefixes) {
      if (name.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }

  /** The slow path of a check in the JDK. */
  static void reached() {
    Preemption.reached(Callers.ARE_HARMLESS);
  }

  /** Loads what {@link #reached} needs, before the first class of the JDK gets a check. */
  static void prepare() {
    Callers.ARE_HARMLESS.getAsBoolean();
  }

  /** Finds the nearest caller outside the computing packages, and judges it. */
  private enum Callers
      implements BooleanSupplier, Function<Stream<StackWalker.StackFrame>, Boolean> {
    ARE_HARMLESS;

    private static final StackWalker WALKER =
        StackWalker.getInstance(
            Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE, StackWalker.Option.DROP_METHOD_INFO));

    @Override
    public boolean getAsBoolean() {
      return WALKER.walk(this);
    }

    @Override
    public Boolean apply(Stream<StackWalker.StackFrame> frames) {
      return frames
          .map(StackWalker.StackFrame::getDeclaringClass)
          .dropWhile(type -> !mayYield(type.getName())) // The check's own frames.
          .limit(FRAMES_EXAMINED)
          .filter(type -> !mayYield(type.getName()) && !HARMLESS.contains(type))
          .findFirst()
          .map(Callers::isHarmless)
          .orElse(true);
    }

    private static boolean isHarmless(Class<?> type) {
      return !startsWithAny(type.getName(), DELICATE)
          && !CheckTransformer.isOwn(type.getName().replace('.', '/'), type.getProtectionDomain());
    }
  }
}
