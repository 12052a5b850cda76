package dev.heddle.internal.agent.bytecode;

import java.util.Arrays;

/** A copy of a class file in the making: it reads on through the original as it writes. */
final class Splice {
  private final ClassBytes file;
  private final byte[] copy;

  /** The position in the original of the next byte to read. */
  int read;

  /** The length of the copy so far. */
  int written;

  /** The copy may be up to {@code growth} bytes longer than the original. */
  Splice(ClassBytes file, int growth) {
    this.file = file;
    copy = new byte[file.bytes.length + growth];
  }

  void copy(int count) {
    System.arraycopy(file.bytes, read, copy, written, count);
    read += count;
    written += count;
  }

  void copyUpTo(int position) {
    copy(position - read);
  }

  /** Copies a byte, and returns it. */
  int copy8() {
    int value = take8();
    put8(value);
    return value;
  }

  /** Copies two bytes, and returns them. */
  int copy16() {
    int value = take16();
    put16(value);
    return value;
  }

  int take8() {
    return file.unsigned8(read++);
  }

  int take16() {
    return take8() << 8 | take8();
  }

  void put8(int value) {
    copy[written++] = (byte) value;
  }

  /** Throws unless the value fits, so that nothing is cut off unnoticed. */
  void put16(int value) {
    if (value >>> 16 != 0) {
      throw new IllegalArgumentException("the class would pass a limit of its format");
    }
    put8(value >> 8);
    put8(value);
  }

  /** Overwrites {@code size} bytes of the copy. */
  void set(int position, int size, int value) {
    for (int index = 0; index < size; index++) {
      copy[position + index] = (byte) (value >> (8 * (size - 1 - index)));
    }
  }

  /** Sets the length of the attribute that starts at this position of the copy and ends here. */
  void endAttribute(int position) {
    set(position + 2, 4, written - position - ClassBytes.ATTRIBUTE_HEADER);
  }

  /** Copies the rest, and returns the whole. */
  byte[] finish() {
    copyUpTo(file.bytes.length);
    return Arrays.copyOf(copy, written);
  }
}
