package dev.heddle.net;

import dev.heddle.internal.sched.Worker;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Arrays on loan, in powers of two from {@link #STANDARD} up. Each P has a few slots for each size.
 * The larger sizes are held weakly, so after a burst the pool shrinks to {@code SLOTS} standard
 * arrays for each P.
 */
final class Buffers {
  /** Room for a read, for any datagram, and for three TLS records. */
  static final int STANDARD = 64 * 1024;

  /** The most that a queue may be asked to hold, which leaves it room to double. */
  static final int LARGEST_LIMIT = 1 << 29;

  private static final int SLOTS = 4;
  private static final int SIZES = 16;
  private static final int STRIPES = 128;

  /** An array, a weak reference to one, or null. Taken and filled by atomic exchange. */
  private static final AtomicReferenceArray<@Nullable Object> slots =
      new AtomicReferenceArray<>(STRIPES * SIZES * SLOTS);

  private Buffers() {}

  /** The length of the array that {@link #take} gives for {@code size}. */
  static int lengthFor(int size) {
    return Integer.highestOneBit(Math.max(size - 1, 1)) << 1;
  }

  /** An array of at least {@code size} bytes, with anything in it. Small ones are simply new. */
  static byte[] take(int size) {
    int length = lengthFor(size);
    if (length >= STANDARD) {
      int first = firstSlot(length);
      for (int slot = first; slot < first + SLOTS; slot++) {
        Object held = slots.getPlain(slot) == null ? null : slots.getAndSet(slot, null);
        if ((held instanceof WeakReference<?> weak ? weak.get() : held) instanceof byte[] array) {
          return array;
        }
      }
    }
    return new byte[length];
  }

  /** Takes back an array that nothing will read or write again. */
  static void give(byte[] array) {
    if (array.length >= STANDARD) {
      int slot = firstSlot(array.length);
      for (int last = slot + SLOTS - 1; slot < last && slots.getPlain(slot) != null; ) {
        slot++;
      }
      // Overwriting another's array only leaves that one to the collector.
      slots.setRelease(slot, array.length == STANDARD ? array : new WeakReference<>(array));
    }
  }

  private static int firstSlot(int length) {
    int stripe = (Worker.processorIndex() + 1) & (STRIPES - 1);
    return (stripe * SIZES + Integer.numberOfTrailingZeros(length / STANDARD)) * SLOTS;
  }
}
