package dev.heddle.net;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Contiguous bytes, added at one end and taken from the other. An empty queue holds no array, and
 * {@link #trim} moves a few bytes out of a pooled one. It is not thread-safe.
 */
final class ByteQueue {
  private static final byte[] NONE = {};

  /** A queue may fill as little as this fraction of a large array. */
  private static final int SPARSEST = 64;

  /** Up to this many bytes are cheaper to copy than to keep a pooled array for. */
  static final int FEW = 4096;

  private byte[] bytes = NONE;
  private int start;
  private int end;

  int size() {
    return end - start;
  }

  /** The queued bytes. */
  ByteBuffer contents() {
    return ByteBuffer.wrap(bytes, start, size());
  }

  /** The first {@code count} bytes, as a read-only buffer that can reach no others. */
  ByteBuffer view(int count) {
    return ByteBuffer.wrap(bytes).slice(start, count).asReadOnlyBuffer();
  }

  /** Where {@code value} first is from position {@code from} and before {@code to}, or -1. */
  int indexOf(byte value, int from, int to) {
    for (int index = start + from; index < start + to; index++) {
      if (bytes[index] == value) {
        return index - start;
      }
    }
    return -1;
  }

  /** The number of bytes that can be added without moving any. */
  int free() {
    return bytes.length - end;
  }

  /**
   * The free space, to be filled and then counted by {@link #added}. If that is less than {@code
   * needed} it is first made at least {@code wanted}.
   */
  ByteBuffer room(int needed, int wanted) {
    if (free() < needed) {
      int capacity = capacityAfterRoom(needed, wanted);
      moveTo(capacity == bytes.length ? bytes : Buffers.take(capacity));
    }
    return ByteBuffer.wrap(bytes, end, free());
  }

  /** The length of the array that the queue holds. */
  int capacity() {
    return bytes.length;
  }

  /** What {@link #capacity} will be after {@link #room}. */
  int capacityAfterRoom(int needed, int wanted) {
    // A quarter spare keeps the copying in proportion to what is added.
    int least = size() + Math.max(Math.max(needed, wanted), size() / 4);
    return free() >= needed || least <= bytes.length ? bytes.length : Buffers.lengthFor(least);
  }

  /** Takes in what has been put in a buffer from {@link #room}. */
  void added(ByteBuffer room) {
    end = room.position();
  }

  /** Adds all that remains of {@code source}. */
  void add(ByteBuffer source) {
    added(room(source.remaining(), 0).put(source));
  }

  /** Removes and returns the first {@code count} bytes. */
  byte[] take(int count) {
    if (count == bytes.length && count < Buffers.STANDARD) {
      byte[] whole = bytes;
      bytes = NONE;
      end = 0;
      return whole;
    }
    byte[] taken = Arrays.copyOfRange(bytes, start, start + count);
    discard(count);
    return taken;
  }

  /** Removes as many bytes as {@code target} has room for, and returns their number. */
  int takeInto(ByteBuffer target) {
    int count = Math.min(size(), target.remaining());
    target.put(bytes, start, count);
    discard(count);
    return count;
  }

  /** Removes the first {@code count} bytes. */
  void discard(int count) {
    start += count;
    trim();
  }

  /** Lets go of an array that is far larger than the contents. */
  void trim() {
    int size = size();
    if (size == 0) {
      moveTo(NONE);
    } else if (bytes.length >= Buffers.STANDARD) {
      if (size <= FEW) {
        moveTo(new byte[size]);
      } else if (size < bytes.length / SPARSEST) {
        moveTo(Buffers.take(size));
      }
    }
  }

  /** Moves the contents out of a standard array, into one of just their size. */
  void compact() {
    if (bytes.length == Buffers.STANDARD && size() < bytes.length) {
      moveTo(new byte[size()]);
    }
  }

  /** Empties the queue. Its array is not pooled, since a view of it may still be in use. */
  void abandon() {
    bytes = NONE;
    start = 0;
    end = 0;
  }

  private void moveTo(byte[] target) {
    byte[] old = bytes;
    System.arraycopy(old, start, target, 0, size());
    bytes = target;
    end -= start;
    start = 0;
    if (old != target) {
      Buffers.give(old);
    }
  }
}
