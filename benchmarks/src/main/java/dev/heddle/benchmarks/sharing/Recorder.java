package dev.heddle.benchmarks.sharing;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Tallies what the probes report during one window. It runs inside the scheduler, where a goroutine
 * must not unmount, so it takes no lock: each OS thread has a log of its own. It must also be
 * quick, since whatever the scheduler does by the clock weighs more in a slower run.
 */
public final class Recorder {
  private static final MethodHandle CURRENT_CARRIER = findCurrentCarrier();
  private static final AtomicReference<@Nullable Recorder> OPEN = new AtomicReference<>();

  /** A thread that can hold a processor. {@link Probes} adds it to a class with this method. */
  public interface Holder {
    /** The index of its processor, or -1. */
    int heldIndex();
  }

  private static final class Log {
    final Queue<Touch> touches = new ConcurrentLinkedQueue<>();

    /** A direct-mapped cache of the touches. One that drops out is begun afresh when it recurs. */
    final @Nullable Touch[] recent = new Touch[1 << 14];

    @Nullable Touch latest;
    boolean asksForProcessor;
  }

  private final AtomicReference<IdentityHashMap<Thread, Log>> logs =
      new AtomicReference<>(new IdentityHashMap<>());

  private final LongAdder operations = new LongAdder();

  private Recorder() {}

  static Recorder open() {
    var recorder = new Recorder();
    OPEN.set(recorder);
    return recorder;
  }

  static void close() {
    OPEN.set(null);
  }

  /** Counts an operation in the open window, so that it ends for operations and accesses alike. */
  static void countOperation() {
    Recorder recorder = OPEN.get();
    if (recorder != null) {
      recorder.operations.increment();
    }
  }

  double operations() {
    return operations.doubleValue();
  }

  List<Touch> touches() {
    return Objects.requireNonNull(logs.get()).values().stream()
        .flatMap(log -> log.touches.stream())
        .toList();
  }

  /**
   * Notes an access, described as in {@link Touch}. A read that only repeats the thread's last
   * access is left out, since how long a thread spins depends on the kernel.
   */
  public static void touch(
      @Nullable Object target, int index, @Nullable Object field, String user, boolean writes)
      throws Throwable {
    Recorder recorder = OPEN.get();
    if (recorder == null) {
      return;
    }
    var thread = (Thread) CURRENT_CARRIER.invokeExact();
    Log log = recorder.logOf(thread);
    if (log.asksForProcessor) {
      return;
    }
    log.asksForProcessor = true;
    int processor = thread instanceof Holder holder ? holder.heldIndex() : -1;
    log.asksForProcessor = false;
    int hash = System.identityHashCode(target) + System.identityHashCode(field) + index;
    int slot = (2 * hash + (writes ? 1 : 0)) & (log.recent.length - 1);
    Touch touch = log.recent[slot];
    if (touch == null
        || touch.target() != target
        || touch.index() != index
        || touch.field() != field
        || touch.processor() != processor) {
      touch = new Touch(target, index, field, user, writes, thread, processor, new AtomicLong());
      log.recent[slot] = touch;
      log.touches.add(touch);
    }
    if (writes || touch != log.latest) {
      touch.tally().setOpaque(touch.tally().getPlain() + 1);
    }
    log.latest = touch;
  }

  private Log logOf(Thread thread) {
    while (true) {
      IdentityHashMap<Thread, Log> known = Objects.requireNonNull(logs.get());
      Log log = known.get(thread);
      if (log != null) {
        return log;
      }
      var more = new IdentityHashMap<>(known);
      more.put(thread, new Log());
      logs.compareAndSet(known, more);
    }
  }

  private static MethodHandle findCurrentCarrier() {
    try {
      return MethodHandles.privateLookupIn(Thread.class, MethodHandles.lookup())
          .findStatic(Thread.class, "currentCarrierThread", MethodType.methodType(Thread.class));
    } catch (ReflectiveOperationException closed) {
      throw new LinkageError("java.lang is not open", closed);
    }
  }
}
