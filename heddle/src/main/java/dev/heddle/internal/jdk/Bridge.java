package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MutableCallSite;
import java.net.URI;
import java.security.CodeSource;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.jar.JarFile;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** Defines the classes of {@code src/bridge} inside {@code java.lang}, and calls them. */
public final class Bridge {
  /** The name of the class that checks and patches call. */
  public static final String NAME = "java.lang.HeddleBridge";

  /** The same name, as a class file spells it. */
  public static final String INTERNAL_NAME = "java/lang/HeddleBridge";

  private static final String STRUCTS = "java/lang/HeddleStructs";

  private final Class<?> type = define(INTERNAL_NAME);
  private final Class<?> flags = define("java/lang/HeddleFlags");

  /** Defines the classes. It needs {@code java.lang} open, and can be done once. */
  public Bridge() {
    defineOnce(STRUCTS);
    Internals.initialise(NAME); // A handle into an uninitialised class costs a generated class.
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
    try {
      return Internals.lookupIn(Thread.class)
          .defineClass(read("META-INF/heddle/" + name + ".class"));
    } catch (IOException | IllegalAccessException failure) {
      throw new LinkageError("cannot define " + name + ": " + failure, failure);
    }
  }

  /**
   * Reads a resource. Opening it as one takes 5 ms the first time, and opening the jar that holds
   * it far less.
   */
  private static byte[] read(String resource) throws IOException {
    try (ZipFile jar = openOwnJar();
        InputStream in =
            jar != null
                ? jar.getInputStream(jar.getEntry(resource))
                : Bridge.class.getResourceAsStream("/" + resource)) {
      return Objects.requireNonNull(in, resource).readAllBytes();
    }
  }

  /** The file that Heddle's classes come from, or null if they come from anything else. */
  private static @Nullable ZipFile openOwnJar() throws IOException {
    CodeSource source = Bridge.class.getProtectionDomain().getCodeSource();
    if (source == null || source.getLocation() == null) {
      return null;
    }
    String path = source.getLocation().getPath();
    var file = new File(path.contains("%") ? URI.create(path).getPath() : path);
    return file.isFile() ? new JarFile(file, false) : null;
  }

  /**
   * Defines some of Heddle's own classes straight from its jar, without initialising them. Any that
   * this does not reach are left to the class loader.
   */
  public void defineOwnClasses(List<String> names) {
    try (ZipFile jar = openOwnJar()) {
      if (jar != null) {
        call("defineClasses", Bridge.class, jar, names);
      }
    } catch (IOException | RuntimeException | LinkageError leftToTheLoader) {
      // The loader finds each class when it is needed, and reports any fault in it then.
    }
  }

  /**
   * Sets up the checks. A check at a site whose target is not {@code disarmed} counts down the
   * field {@code countdown} of a carrier of {@code workerType}, and passes its site to {@code look}
   * once that runs out.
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
    Object[] arguments = {name};
    try {
      call(flags, "isOn", arguments);
    } catch (IllegalStateException unreachable) {
      return false;
    }
    return (Boolean) arguments[0];
  }

  /** Sets what the JDK's {@code Blocker} calls once it is patched. */
  public void connectBlocker(BooleanSupplier begin, Runnable end) {
    call("connectBlocker", begin, end);
  }

  /**
   * Sets what the JDK's {@code Poller} and dispatchers call once they are patched.
   *
   * @param linker gives for 0 to 3 the methods that await, wake, receive and send, on first use
   */
  public void connectSockets(
      IntConsumer forget, IntPredicate isRegistered, IntFunction<MethodHandle> linker) {
    call("connectSockets", forget, isRegistered, linker);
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

  private void call(String name, Object... arguments) {
    call(type, name, arguments);
  }

  /** Calls a method of the bridge. All have one type, since each type costs a generated class. */
  private void call(Class<?> owner, String name, Object... arguments) {
    try {
      Internals.function(owner, name, methodType(void.class, Object[].class))
          .invokeExact(arguments);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }
}
