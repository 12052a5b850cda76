package dev.heddle;

import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.timer.Clock;
import org.jspecify.annotations.Nullable;

/**
 * The values in a {@link Channel}, which extends this class to keep them beside its lock.
 *
 * <p>They lie in a chain of arrays whose last slot links to the next array. Nothing is ever copied,
 * so the lock is held briefly at any size, and an empty buffer keeps one small array at most. All
 * of it is guarded by the lock. Only {@link #reserve} allocates, so running out of memory leaves no
 * change half made.
 */
abstract class ChannelBuffer extends SpinLock {
  private static final int SMALLEST_CHUNK = 8;
  private static final int LARGEST_CHUNK = 256;

  // A holder is streaming if it moves so many values in so long a sample.
  private static final int STREAM_VALUES = 6;
  private static final long SAMPLE_NANOS = 250;

  private static final long BACK_OFF_NANOS = 3_000;
  private static final Object[] NO_CHUNK = new Object[1];

  final int capacity;
  int count;

  private @Nullable Object[] headChunk = NO_CHUNK;
  private @Nullable Object[] tailChunk = NO_CHUNK;
  private int head;
  private int tail;

  ChannelBuffer(int capacity) {
    this.capacity = capacity;
  }

  /**
   * Backs off while the lock's holder is <i>streaming</i>: moving one value after another. Two
   * cores that take turns at each value pass the lock's cache line to and fro, and together move
   * fewer values than one would. A holder that works between values does not move the count that
   * fast, and is not waited for.
   */
  @Override
  protected final void contend() {
    if (canStream()) {
      int before = count; // The count is only a hint here, so it is read without the lock.
      Clock.spin(SAMPLE_NANOS);
      if (Math.abs(count - before) >= STREAM_VALUES) {
        backOff();
      }
    }
    super.contend();
  }

  /** Whether the buffer is large enough for one side to do many operations alone. */
  final boolean canStream() {
    return capacity >= 2 * STREAM_VALUES;
  }

  /** Leaves the other side time for many operations. */
  static void backOff() {
    Clock.spin(BACK_OFF_NANOS);
  }

  /** Makes room for one {@link #push}. */
  final void reserve() {
    if (tail == tailChunk.length - 1) {
      extend();
    }
  }

  private void extend() {
    boolean first = tailChunk == NO_CHUNK;
    int slots =
        first
            ? Math.min(capacity, SMALLEST_CHUNK)
            : Math.clamp(2L * count, SMALLEST_CHUNK, LARGEST_CHUNK);
    var chunk = new Object[slots + 1];
    if (first) {
      headChunk = chunk;
    } else {
      tailChunk[tail] = chunk;
    }
    tailChunk = chunk;
    tail = 0;
  }

  final void push(Object value) {
    tailChunk[tail++] = value;
    count++;
  }

  /** Removes the oldest value, of which there must be one. */
  @SuppressWarnings("NullAway") // The slots from head to tail, and the links between, are filled.
  final Object pop() {
    Object[] chunk = headChunk;
    if (head == chunk.length - 1) {
      headChunk = (Object[]) chunk[head];
      // A dead array in the old generation would otherwise keep its successors alive.
      chunk[head] = null;
      chunk = headChunk;
      head = 0;
    }
    Object value = chunk[head];
    chunk[head++] = null;
    if (--count == 0 && chunk == tailChunk) {
      head = 0;
      tail = 0;
    }
    return value;
  }
}
