package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the JDK knows of other threads and does not tell. Every answer may be stale at once. */
public final class ThreadInspection {
  private static final Class<?> VIRTUAL = Internals.type("java.lang.VirtualThread");
  private static final Class<?> CONTAINERS = Internals.type("jdk.internal.vm.ThreadContainers");
  private static final Class<?> CONTAINER = Internals.type("jdk.internal.vm.ThreadContainer");

  private static final VarHandle SCHEDULER = Internals.field(VIRTUAL, "scheduler");
  private static final VarHandle CARRIER = Internals.field(VIRTUAL, "carrierThread");
  private static final VarHandle ROOT = Internals.field(CONTAINERS, "ROOT_CONTAINER");
  private static final VarHandle REGISTRY = Internals.field(CONTAINERS, "CONTAINER_REGISTRY");
  private static final VarHandle TRACKS_ALL = Internals.field(CONTAINERS, "TRACK_ALL_THREADS");
  private static final VarHandle INNERMOST_SCOPE =
      Internals.field(Thread.class, "headStackableScopes");
  private static final VarHandle OUTER_SCOPE =
      Internals.field(Internals.type("jdk.internal.vm.StackableScope"), "previous");
  private static final VarHandle LOCK_OWNER =
      Internals.field(AbstractOwnableSynchronizer.class, "exclusiveOwnerThread");

  private static final MethodHandle MEMBERS =
      Internals.method(CONTAINER, "threads", methodType(Stream.class));
  private static final MethodHandle STATE =
      Internals.method(Thread.class, "threadState", methodType(Thread.State.class));
  private static final MethodHandle MOUNTED_STACK;

  /** A longer timeout may have saturated its deadline, which then says nothing of its start. */
  private static final long LONGEST_TIMEOUT_NANOS = Long.MAX_VALUE / 2;

  static {
    try {
      MOUNTED_STACK =
          Internals.lookupIn(Thread.class)
              .findSpecial(
                  Thread.class,
                  Release.CURRENT.stackReader(),
                  methodType(StackTraceElement[].class),
                  Thread.class);
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }

  private ThreadInspection() {}

  /** Whether {@link #allThreads} finds the virtual threads that no executor started. */
  public static boolean tracksAll() {
    return (boolean) TRACKS_ALL.get();
  }

  /** Every live thread, virtual or not, each once. */
  public static List<Thread> allThreads() {
    Set<Thread> threads = Collections.newSetFromMap(new IdentityHashMap<>());
    forEachThread(threads::add);
    return new ArrayList<>(threads);
  }

  /** How many virtual threads have been started and have not ended, on any scheduler. */
  public static long countVirtualThreads() {
    var count = new LongAdder();
    forEachThread(thread -> count.add(thread.isVirtual() ? 1 : 0));
    return count.sum() + (tracksAll() ? 0 : Untracked.COUNT.sum());
  }

  /**
   * Visits every live thread, and keeps no list of them. The JDK's own walk of its containers takes
   * time quadratic in their number, and each executor is one.
   */
  public static void forEachThread(Consumer<Thread> visitor) {
    var containers = new ArrayDeque<Object>(List.of((Object) ROOT.get()));
    for (Object entry : (Set<?>) REGISTRY.get()) {
      Object container = ((Reference<?>) entry).get();
      if (container != null) {
        containers.add(container);
      }
    }
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Object container; (container = containers.poll()) != null; ) {
      if (seen.add(container)) {
        members(container)
            .map(Thread.class::cast)
            .forEach(
                thread -> {
                  visitor.accept(thread);
                  addOwnedContainers(thread, containers);
                });
      }
    }
  }

  /**
   * A structured task scope is in no registry, and is found only through the thread that owns it.
   */
  private static void addOwnedContainers(Thread owner, Collection<Object> containers) {
    for (Object scope = INNERMOST_SCOPE.get(owner); scope != null; scope = OUTER_SCOPE.get(scope)) {
      if (CONTAINER.isInstance(scope)) {
        containers.add(scope);
      }
    }
  }

  private static Stream<?> members(Object container) {
    try {
      return (Stream<?>) MEMBERS.invoke(container);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /** A thread's state, without calling {@link Thread#getState}, which a program may override. */
  public static Thread.State stateOf(Thread thread) {
    try {
      return (Thread.State) STATE.invokeExact(thread);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /** What runs a virtual thread. */
  public static Executor schedulerOf(Thread virtual) {
    return (Executor) SCHEDULER.get(virtual);
  }

  /** The platform thread beneath a mounted virtual thread; otherwise null. */
  public static @Nullable Thread carrierOf(Thread thread) {
    return thread.isVirtual() ? (Thread) CARRIER.getVolatile(thread) : null;
  }

  /**
   * The stack of a virtual thread if it is mounted, and otherwise null. Unlike {@link
   * Thread#getStackTrace} it never submits the thread to its scheduler a second time.
   */
  public static StackTraceElement @Nullable [] mountedStack(Thread virtual) {
    try {
      var stack = (StackTraceElement[]) MOUNTED_STACK.invokeExact(virtual);
      boolean isMounted = !virtual.isVirtual() || carrierOf(virtual) != null;
      return isMounted && stack != null && stack.length > 0 ? stack : null;
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  /**
   * How long a virtual thread has been in its timed wait, or 0 if that is not known.
   *
   * @param unit that of the timeout: milliseconds in {@link Object#wait}, otherwise nanoseconds
   */
  public static long timedWaitNanos(Thread virtual, TimeUnit unit) {
    if (!Release.CURRENT.schedulersKeepTimeouts()
        || !(Timeouts.TASK.getAcquire(virtual) instanceof Delayed timer)) {
      return 0;
    }
    long timeout = unit.toNanos((long) Timeouts.LENGTH.getAcquire(virtual));
    long waited = timeout - timer.getDelay(TimeUnit.NANOSECONDS);
    boolean sameWait = Timeouts.TASK.getAcquire(virtual) == (Object) timer;
    return sameWait && timeout < LONGEST_TIMEOUT_NANOS ? Math.max(waited, 0) : 0;
  }

  /** The thread that holds a lock exclusively, if any. */
  public static @Nullable Thread ownerOf(AbstractOwnableSynchronizer lock) {
    return (Thread) LOCK_OWNER.getAcquire(lock);
  }

  /** The JDK's count of the virtual threads that it keeps no list of. */
  private static final class Untracked {
    static final LongAdder COUNT =
        (LongAdder) Internals.constant(((Object) ROOT.get()).getClass(), "VTHREAD_COUNT");
  }

  private static final class Timeouts {
    static final VarHandle LENGTH = Internals.field(VIRTUAL, "timeout");
    static final VarHandle TASK = Internals.field(VIRTUAL, "timeoutTask");
  }
}
