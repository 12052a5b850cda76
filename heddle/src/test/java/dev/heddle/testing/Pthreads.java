package dev.heddle.testing;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** State that the C library binds to the calling OS thread, on 64-bit Linux. */
public final class Pthreads {
  private static final int ERROR_CHECKING = 2;
  private static final int ROOM_FOR_ANY_STRUCTURE = 64;

  private static final MethodHandle SELF = link("pthread_self", JAVA_LONG);
  private static final MethodHandle CREATE_KEY =
      link("pthread_key_create", JAVA_INT, ADDRESS, ADDRESS);
  private static final MethodHandle SET =
      link("pthread_setspecific", JAVA_INT, JAVA_INT, JAVA_LONG);
  private static final MethodHandle GET = link("pthread_getspecific", JAVA_LONG, JAVA_INT);
  private static final MethodHandle INITIALISE_ATTRIBUTES =
      link("pthread_mutexattr_init", JAVA_INT, ADDRESS);
  private static final MethodHandle SET_TYPE =
      link("pthread_mutexattr_settype", JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle INITIALISE =
      link("pthread_mutex_init", JAVA_INT, ADDRESS, ADDRESS);
  private static final MethodHandle LOCK = link("pthread_mutex_lock", JAVA_INT, ADDRESS);
  private static final MethodHandle UNLOCK = link("pthread_mutex_unlock", JAVA_INT, ADDRESS);
  private static final int KEY = createKey();

  private interface Downcall {
    long call() throws Throwable;
  }

  static {
    // The JDK links and specialises a method handle during its first calls, and takes locks to do
    // so. A virtual thread that waited for one of those could rightly move to another carrier.
    MemorySegment mutex = newMutex();
    for (int call = 0; call < 200; call++) {
      lock(mutex);
      setLocal(self() + local());
      unlock(mutex);
    }
  }

  private Pthreads() {}

  /** Identifies the calling OS thread. */
  public static long self() {
    return call(() -> (long) SELF.invokeExact());
  }

  /** Stores a value in the calling OS thread. */
  public static void setLocal(long value) {
    require(() -> (int) SET.invokeExact(KEY, value));
  }

  /** The value last stored in the calling OS thread. */
  public static long local() {
    return call(() -> (long) GET.invokeExact(KEY));
  }

  /** A mutex that only the OS thread that locked it can unlock. */
  public static MemorySegment newMutex() {
    MemorySegment attributes = allocate();
    MemorySegment mutex = allocate();
    require(() -> (int) INITIALISE_ATTRIBUTES.invokeExact(attributes));
    require(() -> (int) SET_TYPE.invokeExact(attributes, ERROR_CHECKING));
    require(() -> (int) INITIALISE.invokeExact(mutex, attributes));
    return mutex;
  }

  public static void lock(MemorySegment mutex) {
    require(() -> (int) LOCK.invokeExact(mutex));
  }

  /** Returns whether the C library allowed it. */
  public static boolean unlock(MemorySegment mutex) {
    return call(() -> (int) UNLOCK.invokeExact(mutex)) == 0;
  }

  private static int createKey() {
    MemorySegment key = allocate();
    require(() -> (int) CREATE_KEY.invokeExact(key, MemorySegment.NULL));
    return key.get(JAVA_INT, 0);
  }

  private static MemorySegment allocate() {
    return Arena.ofAuto().allocate(ROOM_FOR_ANY_STRUCTURE, Long.BYTES);
  }

  private static MethodHandle link(String name, MemoryLayout result, MemoryLayout... parameters) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().find(name).orElseThrow(), FunctionDescriptor.of(result, parameters));
  }

  private static void require(Downcall downcall) {
    long error = call(downcall);
    if (error != 0) {
      throw new AssertionError("error " + error);
    }
  }

  private static long call(Downcall downcall) {
    try {
      return downcall.call();
    } catch (Throwable failure) {
      throw new AssertionError(failure);
    }
  }
}
