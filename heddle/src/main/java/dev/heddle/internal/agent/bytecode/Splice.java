package dev.heddle.internal.agent.bytecode;

import dev.heddle.internal.jdk.Bridge;
import java.util.Arrays;

/** A copy of a class file in the making: it reads on through the original as it writes. */
final class Splice {
  /** How many constants name a <i>hook</i>, which is a method of the bridge. */
  private static final int HOOK_CONSTANTS = 6;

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

  /** Copies a part of the original once more. */
  void repeat(int position, int count) {
    System.arraycopy(file.bytes, position, copy, written, count);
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

  /**
   * Copies the constants, for some hooks to follow. Returns the index of the first new constant.
   */
  int extendPool(int hooks) {
    copyUpTo(ClassBytes.POOL);
    int first = take16();
    put16(first + hooks * HOOK_CONSTANTS);
    copyUpTo(file.poolEnd);
    return first;
  }

  /** The constant with which code calls the hook that was put at {@code index}. */
  static int hook(int firstConstant, int index) {
    return firstConstant + (index + 1) * HOOK_CONSTANTS - 1;
  }

  void putHook(int firstConstant, int index, String name, String descriptor) {
    int first = firstConstant + index * HOOK_CONSTANTS;
    putText(Bridge.INTERNAL_NAME);
    putText(name);
    putText(descriptor);
    put8(ClassBytes.CLASS);
    put16(first);
    put8(ClassBytes.NAME_AND_TYPE);
    put16(first + 1);
    put16(first + 2);
    put8(ClassBytes.METHOD);
    put16(first + 3);
    put16(first + 4);
  }

  private void putText(String ascii) {
    put8(ClassBytes.TEXT);
    put16(ascii.length());
    for (int index = 0; index < ascii.length(); index++) {
      put8(ascii.charAt(index));
    }
  }

  /** Copies the rest, and returns the whole. */
  byte[] finish() {
    copyUpTo(file.bytes.length);
    return Arrays.copyOf(copy, written);
  }
}
