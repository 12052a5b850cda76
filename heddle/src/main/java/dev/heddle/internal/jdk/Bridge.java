package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MutableCallSite;
import java.util.Objects;
import java.util.function.IntConsumer;

/** Defines the classes of {@code src/bridge} inside {@code java.lang}, and calls them. */
public final class Bridge {
  /** The class's name. */
  public static final String NAME = "java.lang.HeddleBridge";

  /** The class, as inserted code names it. */
  public static final String INTERNAL_NAME = "java/lang/HeddleBridge";

  private static final String STRUCTS = "java/lang/HeddleStructs";

  private final Class<?> type = define(INTERNAL_NAME);
  private final Class<?> flags = define("java/lang/HeddleFlags");

  /** Defines the classes. It needs {@code java.lang} open, and can be done once. */
  public Bridge() {
    defineOnce(STRUCTS);
  }

  /** The class that reads the JVM's records of threads. It needs no agent. */
  static Class<?> threadRecords() {
    defineOnce(STRUCTS);
    return defineOnce("java/lang/HeddleThreads");
  }

  private static Class<?> defineOnce(String name) {
    Class<?> known = Class.forName(Thread.class.getModule(), name.replace('/', '.'));
    return known != null ? known : define(name);
  }

  private static Class<?> define(String name) {
    String resource = "/META-INF/heddle/" + name + ".class";
    try (InputStream in = Bridge.class.getResourceAsStream(resource)) {
      return Internals.lookupIn(Thread.class)
          .defineClass(Objects.requireNonNull(in, resource).readAllBytes());
    } catch (IOException | IllegalAccessException failure) {
      throw new LinkageError("cannot define " + name + ": " + failure, failure);
    }
  }

  /**
   * A check at a site whose target is not {@code disarmed} counts down the field {@code countdown}
   * of a carrier of {@code workerType}, and passes its site to {@code look} once that runs out.
   */
  public void connectChecks(
      MutableCallSite[] sites, MethodHandle disarmed, Class<?> workerType, IntConsumer look) {
    call("connectChecks", sites, disarmed, workerType, look);
  }

  /** Has the JIT compiler keep safepoint polls in counted loops, if its flags can be reached. */
  public void pollInCountedLoops() {
    try {
      call(flags, "pollInCountedLoops");
    } catch (RuntimeException | LinkageError unreachable) {
      // Such loops then only lose their processor.
    }
  }

  /** Whether one of HotSpot's flags is known to be on. */
  public boolean isFlagOn(String name) {
    Object[] parts = {name};
    try {
      call(flags, "isOn", parts);
    } catch (IllegalStateException unreachable) {
      return false;
    }
    return (Boolean) parts[0];
  }

  /** What the JDK's {@code Blocker} calls once patched. */
  public void connectBlocker(MethodHandle begin, MethodHandle end) {
    call("connectBlocker", begin, end);
  }

  /** What the JDK's {@code Poller} and dispatchers call once patched. */
  public void connectSockets(
      MethodHandle await,
      MethodHandle wake,
      MethodHandle forget,
      MethodHandle isRegistered,
      MethodHandle receive,
      MethodHandle send) {
    call("connectSockets", await, wake, forget, isRegistered, receive, send);
  }

  /** Throws unless {@link #replaceScheduler} can work. */
  public void requireUnusedScheduler() {
    call("requireUnusedScheduler");
  }

  /** Makes {@code scheduler} the default of every virtual thread, or throws. */
  public void replaceScheduler(SchedulerPool scheduler) {
    call("replace", "DEFAULT_SCHEDULER", scheduler);
    call("requireDefaultScheduler", scheduler);
    if (!Release.CURRENT.schedulersKeepTimeouts()) {
      call("replace", "UNPARKER", scheduler.asTimeoutExecutor());
    }
  }

  /** Undoes as much of {@link #replaceScheduler} as was done, before any virtual thread exists. */
  public void restoreScheduler() {
    call("restore");
  }

  /** Does for Heddle what {@code --enable-native-access} would. */
  public void enableNativeAccess() {
    call("enableNativeAccess", Bridge.class.getModule());
  }

  private void call(String name, Object... parts) {
    call(type, name, parts);
  }

  /** One shape for every call, since each new shape costs start-up a generated class. */
  private void call(Class<?> owner, String name, Object... parts) {
    try {
      Internals.function(owner, name, methodType(void.class, Object[].class)).invokeExact(parts);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
