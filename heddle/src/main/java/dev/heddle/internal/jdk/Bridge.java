package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.Objects;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;

/** Defines {@code java.lang.HeddleBridge}, whose source is in {@code src/bridge}, and calls it. */
public final class Bridge {
  /** The class, as inserted code names it. */
  public static final String INTERNAL_NAME = "java/lang/HeddleBridge";

  private final MethodHandles.Lookup lookup;
  private final Class<?> type;

  /** Defines the class. It needs {@code java.lang} open, and can be done once. */
  public Bridge() throws IOException, IllegalAccessException {
    String resource = "/META-INF/heddle/" + INTERNAL_NAME + ".class";
    lookup = MethodHandles.privateLookupIn(Thread.class, MethodHandles.lookup());
    try (InputStream in = Bridge.class.getResourceAsStream(resource)) {
      type = lookup.defineClass(Objects.requireNonNull(in, resource).readAllBytes());
    }
  }

  /** A check at a site whose target is not {@code disarmed} takes a slow path if requests exist. */
  public void connectChecks(
      MutableCallSite[] sites,
      MethodHandle disarmed,
      AtomicInteger requests,
      Runnable reached,
      Runnable reachedInJdk) {
    call("connectChecks", sites, disarmed, requests, reached, reachedInJdk);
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
  public void replaceScheduler(ForkJoinPool scheduler) {
    call("replaceScheduler", scheduler);
  }

  /** Does for Heddle what {@code --enable-native-access} would. */
  public void enableNativeAccess() {
    call("enableNativeAccess", Bridge.class.getModule());
  }

  /** One shape for every call, since each new shape costs start-up a generated class. */
  private void call(String name, Object... parts) {
    try {
      lookup.findStatic(type, name, methodType(void.class, Object[].class)).invokeExact(parts);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
