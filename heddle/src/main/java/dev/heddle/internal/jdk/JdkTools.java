package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.VarHandle;
import java.lang.management.ManagementFactory;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Notices the JDK's tools, so that nothing need be started for them in advance. */
public final class JdkTools {
  private static final @Nullable VarHandle PLATFORM_SERVER =
      JdkModules.has("java.management")
          ? Internals.field(ManagementFactory.class, "platformMBeanServer")
          : null;

  private JdkTools() {}

  /** Whether somebody has made the platform MBean server. Asking does not make it. */
  public static boolean hasPlatformMBeanServer() {
    return PLATFORM_SERVER != null && PLATFORM_SERVER.getAcquire() != null;
  }

  /**
   * Adds an agent property that {@code value} computes, on the attach listener's thread, whenever
   * an attached tool asks for those properties. It is the one way for a tool to reach a library
   * that neither opens a port nor makes the JVM warn of a dynamically loaded agent.
   */
  public static void answerAttachedTools(String key, Supplier<String> value) {
    Class<?> support = Internals.type("jdk.internal.vm.VMSupport");
    try {
      var original =
          (Properties)
              Internals.lookupIn(support)
                  .findStatic(support, "getAgentProperties", methodType(Properties.class))
                  .invokeExact();
      Internals.field(support, "agentProps").setVolatile(new Answering(original, key, value));
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  @SuppressWarnings("serial") // The JDK copies the strings out.
  private static final class Answering extends Properties {
    private final String key;
    private final Supplier<String> value;

    Answering(Properties original, String key, Supplier<String> value) {
      super(original); // Another agent may still be adding to it.
      this.key = key;
      this.value = value;
      putAll(original);
    }

    @Override
    public Set<String> stringPropertyNames() {
      setProperty(key, value.get());
      return super.stringPropertyNames();
    }
  }
}
