package dev.heddle.internal.jdk;

import org.jspecify.annotations.Nullable;

/** Tells the JDK's code from a program's. */
public final class JdkModules {
  private JdkModules() {}

  /** Whether the runtime has a module, which one made by {@code jlink} may lack. */
  public static boolean has(String module) {
    return ModuleLayer.boot().findModule(module).isPresent();
  }

  /** Whether this is the name of one of the JDK's modules. An unnamed module has null. */
  public static boolean include(@Nullable String module) {
    return module != null && (module.startsWith("java.") || module.startsWith("jdk."));
  }
}
