package dev.heddle.internal.agent.preempt;

import dev.heddle.internal.agent.bytecode.CheckInserter;
import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.JdkModules;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Gives checks to the program's classes as they load. A class that fails to transform loads
 * unchanged, and is counted.
 */
public final class CheckTransformer implements ClassFileTransformer {
  /** Classes that were given checks. */
  static final AtomicInteger CHANGED = new AtomicInteger();

  /** Classes that should have been, and could not be. */
  static final AtomicInteger FAILED = new AtomicInteger();

  private static final ProtectionDomain OWN_DOMAIN = CheckTransformer.class.getProtectionDomain();

  private final List<String> excluded;

  /** The unnamed modules of loaders that hide the bridge. A loader's own hash is its own code. */
  private final Set<Module> blind =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  /** Makes a transformer that spares the packages and classes in {@code excluded}. */
  public CheckTransformer(List<String> excluded) {
    this.excluded = excluded;
    // Loads what transform needs for the JDK's own classes, which would be circular later.
    var unused = JdkModules.include(null);
  }

  @Override
  public byte @Nullable [] transform(
      Module module,
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    if (name == null
        || loader == null
        || (JdkModules.include(module.getName()) && module.getLayer() == ModuleLayer.boot())
        || (domain == OWN_DOMAIN && name.startsWith("dev/heddle/"))
        || isExcluded(name)) {
      return null;
    }
    try {
      byte[] changed = CheckInserter.insert(bytes);
      if (changed == null || !seesBridge(loader)) {
        return null;
      }
      CHANGED.addAndGet(redefined == null ? 1 : 0);
      return changed;
    } catch (RuntimeException unreadable) {
      FAILED.incrementAndGet();
      return null;
    }
  }

  /** The JVM remembers a loader's answer, so each is asked once. */
  private boolean seesBridge(ClassLoader loader) {
    if (blind.contains(loader.getUnnamedModule())) {
      return false;
    }
    try {
      return Class.forName(Bridge.NAME, false, loader).getClassLoader() == null;
    } catch (Throwable hidden) { // A sandbox may refuse with anything.
      blind.add(loader.getUnnamedModule());
      return false;
    }
  }

  private boolean isExcluded(String name) {
    for (int index = 0; index < excluded.size(); index++) {
      String stem = excluded.get(index);
      if (name.startsWith(stem)
          && (stem.isEmpty()
              || name.length() == stem.length()
              || "/$".indexOf(name.charAt(stem.length())) >= 0)) {
        return true;
      }
    }
    return false;
  }
}
