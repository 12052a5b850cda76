package dev.heddle.internal.agent;

import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Decides which classes get checks: the program's as they load, and the JDK's only once escalated.
 * A class that fails to transform loads unchanged, and is counted.
 */
final class CheckTransformer implements ClassFileTransformer {
  /** Classes that were given checks. */
  static final AtomicInteger CHANGED = new AtomicInteger();

  /** Classes that should have been, and could not be. */
  static final AtomicInteger FAILED = new AtomicInteger();

  private static final ProtectionDomain OWN_DOMAIN = CheckTransformer.class.getProtectionDomain();

  private final List<String> excluded;

  /** The escalated methods of each class, by its name with slashes. Written by the escalator. */
  private final Map<String, Set<String>> escalated = new ConcurrentHashMap<>();

  CheckTransformer(List<String> excluded) {
    this.excluded = excluded;
    // Loads what transform needs for the JDK's own classes, which would be circular later.
    JdkCode.isJdk(Object.class.getModule());
  }

  @Override
  public byte @Nullable [] transform(
      Module module,
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name == null) {
      return null;
    }
    boolean inJdk = JdkCode.isJdk(module);
    Set<String> methods = escalated.get(name);
    if (methods == null && (inJdk || loader == null || !admits(name, domain))) {
      return null;
    }
    try {
      byte[] changed = CheckInserter.insert(bytes, methods == null ? Set.of() : methods, inJdk);
      if (changed != null && redefined == null) {
        CHANGED.incrementAndGet();
      }
      return changed;
    } catch (RuntimeException unreadable) {
      FAILED.incrementAndGet();
      return null;
    }
  }

  /** Whether a class, named with slashes, is neither excluded nor Heddle's own. */
  private boolean admits(String name, @Nullable ProtectionDomain domain) {
    if (isOwn(name, domain)) {
      return false;
    }
    for (int index = 0; index < excluded.size(); index++) {
      String stem = excluded.get(index);
      if (name.startsWith(stem)
          && (stem.isEmpty()
              || name.length() == stem.length()
              || "/$".indexOf(name.charAt(stem.length())) >= 0)) {
        return false;
      }
    }
    return true;
  }

  static boolean isOwn(String name, @Nullable ProtectionDomain domain) {
    return domain == OWN_DOMAIN && name.startsWith("dev/heddle/");
  }

  /**
   * Notes methods for the class's next retransformation. Returns false if it may have no checks.
   */
  boolean escalate(Class<?> type, Set<String> methods) {
    String name = type.getName().replace('.', '/');
    if (!admits(name, type.getProtectionDomain())
        || (JdkCode.isJdk(type.getModule()) && !JdkCode.mayYield(type.getName()))) {
      return false;
    }
    var all = new HashSet<>(escalated.getOrDefault(name, Set.of()));
    all.addAll(methods);
    escalated.put(name, all);
    return true;
  }
}
