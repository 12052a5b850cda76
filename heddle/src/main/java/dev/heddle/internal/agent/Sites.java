package dev.heddle.internal.agent;

import static java.lang.invoke.MethodType.methodType;

import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.sched.Preemption;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The switches of the checks. The checks of one kind in one method share a site, found by hashing
 * names, so a stack frame leads to its site with no table of methods. Methods that collide are
 * armed together, which costs a little speed and nothing else.
 *
 * <p>A site is <i>absent</i>, then <i>disarmed</i> or <i>armed</i>. Any thread that loads a class
 * may add one; only the escalator arms and disarms.
 */
final class Sites {
  /** Where in a method the checks stand. */
  enum Kind {
    /** At the end of each turn of a loop, other than the next kind. */
    LOOP,
    /** The same in an innermost loop that counts an {@code int}, where a check costs the most. */
    COUNTED_LOOP,
    /** At the start of the method. */
    ENTRY
  }

  /** The flag that armed checks read: how many goroutines are asked to yield. */
  static final AtomicInteger REQUESTS = new AtomicInteger();

  /** Stands for all the lambda bodies of a class, since stack samples omit inlined ones. */
  static final String LAMBDAS = "lambda$";

  private static final @Nullable MutableCallSite[] SITES = new MutableCallSite[1 << 15];
  private static final VarHandle SITE =
      MethodHandles.arrayElementVarHandle(MutableCallSite[].class);

  private static final MethodHandle REACHED = find(Preemption.class);
  private static final MethodHandle REACHED_IN_JDK = find(JdkCode.class);

  // Targets are only ever compared, so any two handles serve.
  private static final MethodHandle DISARMED = REACHED;
  private static final MethodHandle ARMED = REACHED_IN_JDK;

  private Sites() {}

  private static MethodHandle find(Class<?> owner) {
    try {
      return MethodHandles.lookup().findStatic(owner, "reached", methodType(void.class));
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.rethrow(missing);
    }
  }

  @SuppressWarnings("NullAway") // The bridge reads only the sites that are present.
  static void connect(Bridge bridge) {
    add(0); // Links the handle now, and not in the middle of loading a class.
    bridge.connectChecks(SITES, DISARMED, REQUESTS, SlowPath.IN_PROGRAM, SlowPath.IN_JDK);
  }

  /** A plain call, since linking a method handle runs JDK code that may itself hold a check. */
  private enum SlowPath implements Runnable {
    IN_PROGRAM,
    IN_JDK;

    @Override
    public void run() {
      if (this == IN_JDK) {
        JdkCode.reached();
      } else {
        Preemption.reached();
      }
    }
  }

  /** The site of a method, given its class's name with dots. */
  static int of(String className, String method, Kind kind) {
    String name = kind == Kind.ENTRY && method.startsWith(LAMBDAS) ? LAMBDAS : method;
    int hash = (className.hashCode() * 31 + name.hashCode()) * 31 + kind.name().hashCode();
    return (hash * 0x9E3779B9) >>> Integer.numberOfLeadingZeros(SITES.length - 1);
  }

  /** Makes a site present. It must be before any check that names it runs. */
  static void add(int site) {
    if (SITES[site] == null) {
      SITE.compareAndSet(SITES, site, (MutableCallSite) null, new MutableCallSite(DISARMED));
    }
  }

  /** Arms a site that is present and disarmed, and returns whether it was. */
  static boolean arm(int site) {
    MutableCallSite found = SITES[site];
    if (found == null || found.getTarget() == ARMED) {
      return false;
    }
    found.setTarget(ARMED);
    return true;
  }

  static void disarmAll() {
    for (MutableCallSite site : SITES) {
      if (site != null && site.getTarget() == ARMED) {
        site.setTarget(DISARMED);
      }
    }
  }
}
