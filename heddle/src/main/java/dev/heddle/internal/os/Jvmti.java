package dev.heddle.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.Release;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.concurrent.locks.LockSupport;

/**
 * Suspends and resumes threads through the JVM's tool interface. An instance belongs to the
 * platform thread that made it. Its calls allocate nothing, so they work while a collection is held
 * up.
 *
 * <p>JNI gives a reference to an object as a local one, which dies at the thread's next native
 * method. So a second call makes it global at once, and the constructor proves that the way from
 * one call to the next leads through no such method.
 */
public final class Jvmti {
  /** After so many calls the JDK has specialised a handle, which loads a class. */
  public static final int WARM_UP_CALLS = JdkThreads.WARM_UP_CALLS;

  private static final int JNI_VERSION = 0x00150000;
  private static final int JVMTI_VERSION = 0x30150000;
  private static final long CAN_SUSPEND = 1L << 20;

  {
    require(Release.CURRENT.suspendsSafely(), "it can deadlock on this JDK");
  }

  private final Arena arena = Arena.global();
  private final MemorySegment out = arena.allocate(JAVA_LONG, 2);
  private final long machine = machine();

  // The numbers are positions in the function tables of jni.h and jvmti.h.
  private final long jni = environment(JNI_VERSION);
  private final MemorySegment newGlobalRef = function(jni, 21);
  private final MemorySegment deleteGlobalRef = function(jni, 22);
  private final MemorySegment getObjectField = function(jni, 95);
  private final long jvmti = environment(JVMTI_VERSION);
  private final MemorySegment suspendThread = function(jvmti, 4);
  private final MemorySegment resumeThread = function(jvmti, 5);
  private final MemorySegment getFrameLocation = function(jvmti, 18);

  private final long self;

  /** The caller's park blocker is the field through which a thread passes from Java to JNI. */
  private final long blockerField;

  /**
   * Connects to the JVM.
   *
   * @throws UnsupportedOperationException if it has no tool interface that can be used safely
   */
  public Jvmti() {
    MemorySegment findClass = function(jni, 6);
    long name = arena.allocateFrom("java/lang/Thread").address();
    long first = call(findClass, jni, name);
    require(first != call(findClass, jni, name), "local references do not last");
    long type = call(newGlobalRef, jni, call(findClass, jni, name));
    blockerField =
        NativeCalls.call(
            function(jni, 94),
            jni,
            type,
            arena.allocateFrom("parkBlocker").address(),
            arena.allocateFrom("Ljava/lang/Object;").address(),
            0);
    MemorySegment lookUp = function(jni, 113);
    long method =
        NativeCalls.call(
            lookUp,
            jni,
            type,
            arena.allocateFrom("currentThread").address(),
            arena.allocateFrom("()Ljava/lang/Thread;").address(),
            0);
    MemorySegment exceptionCheck = function(jni, 228);
    long current = NativeCalls.call(function(jni, 116), jni, type, method, 0, 0);
    require((byte) call(exceptionCheck, jni, 0) == 0, "the current thread is not found");
    self = call(newGlobalRef, jni, current);
  }

  /**
   * Claims the right to suspend threads, which only one instance can ever have.
   *
   * @throws UnsupportedOperationException if another agent, such as a debugger, has it
   */
  public void claimSuspension() {
    out.fill((byte) 0).set(JAVA_LONG, 0, CAN_SUSPEND);
    require(
        (int) call(function(jvmti, 141), jvmti, out.address()) == 0,
        "a debugger or another agent has the right to");
  }

  private long machine() {
    MemorySegment find =
        SymbolLookup.libraryLookup(System.mapLibraryName("jvm"), arena)
            .findOrThrow("JNI_GetCreatedJavaVMs");
    for (int call = 0; call < JdkThreads.WARM_UP_CALLS; call++) {
      NativeCalls.call(find, out.address(), 1, out.address() + Long.BYTES, 0, 0);
    }
    return out.get(JAVA_LONG, 0);
  }

  private long environment(int version) {
    long error = NativeCalls.call(function(machine, 6), machine, out.address(), version, 0, 0);
    require((int) error == 0, "the JVM has no tool interface");
    return out.get(JAVA_LONG, 0);
  }

  private static void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new UnsupportedOperationException("threads cannot be suspended: " + otherwise);
    }
  }

  private static MemorySegment function(long environment, int position) {
    MemorySegment table = MemorySegment.ofAddress(environment).reinterpret(8).get(ADDRESS, 0);
    return table.reinterpret(8L * (position + 1)).getAtIndex(ADDRESS, position);
  }

  private static long call(MemorySegment function, long environment, long argument) {
    return NativeCalls.call(function, environment, argument, 0, 0, 0);
  }

  /** A handle for the other methods, which keeps the thread reachable until {@link #release}. */
  public long handleOf(Thread thread) {
    LockSupport.setCurrentBlocker(thread);
    long handle =
        call(newGlobalRef, jni, NativeCalls.call(getObjectField, jni, self, blockerField, 0, 0));
    LockSupport.setCurrentBlocker(null);
    return handle;
  }

  /** Gives up a handle. */
  public void release(long handle) {
    call(deleteGlobalRef, jni, handle);
  }

  /** Returns whether the thread will now run no more Java code until {@link #resume}. */
  public boolean suspend(long handle) {
    return handle != 0 && (int) call(suspendThread, jvmti, handle) == 0;
  }

  /** Ends {@link #suspend}. */
  public void resume(long handle) {
    call(resumeThread, jvmti, handle);
  }

  /** Whether a thread is certainly not in a native method. */
  public boolean isInJava(long handle) {
    long address = out.address();
    long error = NativeCalls.call(getFrameLocation, jvmti, handle, 0, address, address + 8);
    return (int) error == 0 && out.get(JAVA_LONG, 8) >= 0;
  }
}
