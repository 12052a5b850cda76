package dev.heddle.internal.agent.bytecode;

import static java.lang.invoke.MethodType.methodType;

import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.JdkThreads;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The switches of the checks. The checks of one kind in one method share a site, found by hashing
 * names, so a stack frame leads to its site with no table of methods. Methods that collide are
 * armed together, which costs a little speed and nothing else.
 *
 * <p>A site is <i>absent</i>, then <i>disarmed</i> or <i>armed</i>. Any thread that loads a class
 * may add one; only the preemptor arms and disarms.
 */
public final class Sites {
  /** Where in a method the checks stand. */
  public enum Kind {
    /** At the end of each turn of any loop that is not counted. */
    LOOP,
    /**
     * At the end of each turn of an innermost loop that steps a counter and calls nothing, where a
     * check costs the most.
     */
    COUNTED_LOOP
  }

  /** How many sites the methods are spread over. */
  public static final int COUNT = 1 << 15;

  private static final @Nullable MutableCallSite[] SITES = new MutableCallSite[COUNT];
  private static final VarHandle SITE =
      MethodHandles.arrayElementVarHandle(MutableCallSite[].class);

  // Targets are only ever compared, so any two handles of one type serve.
  private static final MethodHandle DISARMED = target("onSpinWait");
  private static final MethodHandle ARMED = target("yield");

  private Sites() {}

  private static MethodHandle target(String method) {
    try {
      return MethodHandles.lookup().findStatic(Thread.class, method, methodType(void.class));
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.rethrow(missing);
    }
  }

  /** Hands the sites to the bridge, with the other arguments of {@link Bridge#connectChecks}. */
  @SuppressWarnings("NullAway") // The bridge reads only the sites that are present.
  public static void connect(Bridge bridge, Class<?> workerType, IntConsumer look) {
    add(0); // Links the handle now, and not in the middle of loading a class.
    bridge.connectChecks(SITES, DISARMED, workerType, look);
  }

  /** Loads and links what arming needs. */
  public static void preload() {
    of("", "", Kind.LOOP);
    new MutableCallSite(DISARMED).setTarget(ARMED);
  }

  /** The site of a method, given its class's name with dots. */
  public static int of(String className, String method, Kind kind) {
    int hash = (className.hashCode() * 31 + method.hashCode()) * 31 + kind.name().hashCode();
    return (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SITES.length - 1);
  }

  /** Makes a site present. This must happen before any check that names it runs. */
  static void add(int site) {
    if (SITES[site] == null) {
      SITE.compareAndSet(SITES, site, (MutableCallSite) null, new MutableCallSite(DISARMED));
    }
  }

  /** Arms a site that is present and disarmed, and returns whether it was. */
  public static boolean arm(int site) {
    MutableCallSite found = SITES[site];
    if (found == null || found.getTarget() == ARMED) {
      return false;
    }
    found.setTarget(ARMED);
    return true;
  }

  /** Disarms every site. */
  public static void disarmAll() {
    for (MutableCallSite site : SITES) {
      if (site != null && site.getTarget() == ARMED) {
        site.setTarget(DISARMED);
      }
    }
  }
}
