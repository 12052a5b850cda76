package dev.heddle.internal.diag.trace;

import dev.heddle.internal.jdk.Departure;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.EventSink.Mark;
import dev.heddle.internal.timer.Clock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One worker's unwritten events, and the span that it is in. All of it is guarded by the lock,
 * which only a hand-off, a pause or the writer ever contends.
 *
 * <p>Invariant: spans on one processor never overlap. The clock and the worker's processor are read
 * under the lock, and whoever takes a processor comes here before passing it on.
 */
final class TraceLog extends SpinLock {
  /** Room for events is taken from what all logs share in pieces of this size. */
  static final int PIECE = 64;

  /** A span of a task, or a mark. */
  static final class Entry {
    final Object what;

    /** The processor's index, or -1 for the worker's own track. */
    final int processor;

    final long start;
    final long end;
    @Nullable Entry next;

    // These are set only for a span: what began it, and why it ended.
    @Nullable Wake wake;
    Ending ending = Ending.UNMOUNTED;
    Departure departure = Departure.NONE;
    @Nullable Object blocker;

    Entry(Object what, int processor, long start, long end) {
      this.what = what;
      this.processor = processor;
      this.start = start;
      this.end = end;
    }
  }

  /** What a log held: a chain of entries, the pieces that they took, and how many found no room. */
  record Batch(@Nullable Entry first, int pieces, long dropped) {}

  final Carrier worker;
  final Trace trace;

  /**
   * The next log of the trace. It is set under the trace's lock on its logs, and from then on only
   * the writer uses it.
   */
  @Nullable TraceLog older;

  private final AtomicInteger freePieces;
  private @Nullable Entry first;
  private @Nullable Entry last;
  private int pieces;
  private int room;
  private long dropped;
  private boolean closed;

  private @Nullable Runnable openTask;
  private int openProcessor;
  private long openedAt;
  private @Nullable Wake openedBy;

  /** What woke the task that the worker is about to run. */
  private @Nullable Wake nextWake;

  TraceLog(Trace trace, Carrier worker, AtomicInteger freePieces) {
    this.trace = trace;
    this.worker = worker;
    this.freePieces = freePieces;
  }

  /** Ends the open span, and opens another if the worker is in a task. */
  void switchSpan() {
    lock();
    try {
      Runnable task = closed || worker.isPreempted() ? null : worker.task();
      int processor = worker.heldIndex();
      Runnable ended = openTask;
      if (task != ended || processor != openProcessor) {
        long now = Clock.now();
        Entry span = ended == null ? null : append(ended, openProcessor, openedAt, now);
        if (ended != null && span != null) {
          span.wake = openedBy;
          explain(span, ended, task == ended, processor);
        }
        openedBy = task == null ? null : nextWake;
        nextWake = task == null ? nextWake : null;
        openTask = task;
        openProcessor = processor;
        openedAt = now;
      }
    } finally {
      locked = false;
    }
  }

  /** Another worker may already have resumed the goroutine, and then the reason is lost. */
  private void explain(Entry span, Runnable task, boolean goesOn, int processor) {
    Thread goroutine = Tasks.threadOf(task);
    if (closed) {
      span.ending = Ending.TRACE_STOPPED;
    } else if (goesOn) {
      span.ending = processor < 0 ? Ending.LOST_PROCESSOR : Ending.GOT_PROCESSOR;
    } else if (worker.task() == task) {
      span.ending = Ending.PREEMPTED;
    } else if (goroutine != null) {
      span.blocker = LockSupport.getBlocker(goroutine);
      span.departure = Departure.of(goroutine);
    }
  }

  /** A wake-up by the goroutine whose span is open, or null if none is. */
  @Nullable Wake wakeFromOpenSpan() {
    lock();
    try {
      return openTask == null
          ? null
          : new Wake(trace, Clock.now(), openTask, null, worker, openProcessor);
    } finally {
      locked = false;
    }
  }

  /** Notes what woke the task that the worker is about to run. */
  void expect(Wake wake) {
    lock();
    nextWake = wake;
    locked = false;
  }

  void mark(Mark mark) {
    lock();
    try {
      if (!closed) {
        long now = Clock.now();
        append(mark, openTask != null ? openProcessor : worker.heldIndex(), now, now);
      }
    } finally {
      locked = false;
    }
  }

  /** Ends the open span, and records nothing more. */
  void close() {
    lock();
    closed = true;
    locked = false;
    switchSpan();
  }

  /** Returns null if the event had to be dropped. */
  private @Nullable Entry append(Object what, int processor, long start, long end) {
    dropped++;
    if (room == 0 && !takePiece()) {
      return null;
    }
    Entry entry;
    try {
      entry = new Entry(what, processor, start, end);
    } catch (OutOfMemoryError full) {
      return null;
    }
    dropped--;
    room--;
    if (last == null) {
      first = entry;
    } else {
      last.next = entry;
    }
    last = entry;
    return entry;
  }

  private boolean takePiece() {
    for (int free; (free = freePieces.get()) > 0; ) {
      if (freePieces.compareAndSet(free, free - 1)) {
        pieces++;
        room = PIECE;
        return true;
      }
    }
    return false;
  }

  /** Empties the log. The caller gives the pieces back once it has written their entries. */
  Batch drain() {
    lock();
    try {
      var batch = new Batch(first, pieces, dropped);
      first = null;
      last = null;
      pieces = 0;
      room = 0;
      dropped = 0;
      return batch;
    } finally {
      locked = false;
    }
  }
}
