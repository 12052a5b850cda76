package dev.heddle.internal.agent.bytecode;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The instructions of one method, read where they lie. An offset counts from the first of them. */
final class Code {
  /** From the start of the attribute to the first instruction. */
  static final int HEADER = ClassBytes.ATTRIBUTE_HEADER + 8;

  final ClassBytes file;

  /** The position of the {@code Code} attribute. */
  final int attribute;

  /** The position of the first instruction. */
  final int start;

  final int length;

  /** Whether {@link #loops} has seen a switch, whose table is aligned to four bytes. */
  boolean hasSwitch;

  Code(ClassBytes file, int attribute) {
    this.file = file;
    this.attribute = attribute;
    start = attribute + HEADER;
    length = file.signed32(start - 4);
    Objects.checkFromIndexSize(start, length, file.bytes.length);
  }

  int opcode(int offset) {
    return file.bytes[start + offset] & 0xff;
  }

  /** Whether any instruction may jump backward. It rules out most methods in one quick pass. */
  boolean mayLoop() {
    byte[] bytes = file.bytes;
    for (int position = start, end = start + length; position < end; ) {
      int opcode = bytes[position] & 0xff;
      int size = Opcode.length(opcode);
      if (size == 0
          || (size >= 3
              && Opcode.jumpsOnce(opcode)
              && (short) file.unsigned16(position + 1) <= 0)) {
        return true;
      }
      position += size;
    }
    return false;
  }

  /** The loops, in the order of their back edges. */
  List<Loop> loops() {
    var loops = new ArrayList<Loop>();
    for (int offset = 0, latestEdge = -1; offset < length; offset = next(offset)) {
      int top = Integer.MAX_VALUE;
      for (int index = isSubroutineCall(opcode(offset)) ? 0 : jumps(offset); index > 0; index--) {
        top = Math.min(top, target(offset, index - 1));
      }
      hasSwitch |= top != Integer.MAX_VALUE && Opcode.isSwitch(opcode(offset));
      if (top <= offset) {
        loops.add(new Loop(this, top, offset, latestEdge < top));
        latestEdge = offset;
      }
    }
    return loops;
  }

  /** The variable that an instruction loads, stores or steps. */
  int slot(int offset) {
    int opcode = opcode(offset);
    if (Opcode.length(opcode) > 1) {
      return file.unsigned8(start + offset + 1);
    }
    return (opcode - (opcode < Opcode.ISTORE ? Opcode.ILOAD_0 : Opcode.ISTORE_0)) % 4;
  }

  /** The offset of the following instruction. */
  int next(int offset) {
    int opcode = opcode(offset);
    int length = Opcode.length(opcode);
    if (length > 0) {
      return offset + length;
    } else if (opcode == Opcode.WIDE) {
      return offset + (opcode(offset + 1) == Opcode.IINC ? 6 : 4);
    }
    // A switch ends with its last jump, unless it has no case and so ends with its count of them.
    return jump(offset, jumps(offset) - 1) + (jumps(offset) == 1 ? 8 : 4);
  }

  /** To how many places an instruction can jump. */
  int jumps(int offset) {
    int opcode = opcode(offset);
    if (!Opcode.isSwitch(opcode)) {
      return Opcode.jumpsOnce(opcode) ? 1 : 0;
    }
    int table = start + jump(offset, 0);
    int cases =
        opcode == Opcode.LOOKUPSWITCH
            ? file.signed32(table + 4)
            : file.signed32(table + 8) - file.signed32(table + 4) + 1;
    return 1 + Objects.checkIndex(cases, length);
  }

  /** Whether a line of the source begins at an instruction. */
  boolean beginsALine(int offset) {
    int handlers = start + length;
    int tables = handlers + 2 + 8 * file.unsigned16(handlers);
    for (int table = 0; (table = file.findAttribute(tables, "LineNumberTable", table)) >= 0; ) {
      int end = file.afterAttribute(table);
      for (int entry = table + ClassBytes.ATTRIBUTE_HEADER + 2; entry < end; entry += 4) {
        if (file.unsigned16(entry) == offset) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean isSubroutineCall(int opcode) {
    return opcode == Opcode.JSR || opcode == Opcode.JSR_W;
  }

  /** The offset at which the distance of an instruction's jump is written. */
  int jump(int offset, int index) {
    int opcode = opcode(offset);
    if (!Opcode.isSwitch(opcode)) {
      return offset + 1;
    }
    int table = (offset + 4) & ~3; // The table starts with the default's jump.
    return index == 0 ? table : table + 12 + (index - 1) * (opcode == Opcode.LOOKUPSWITCH ? 8 : 4);
  }

  /** Whether an instruction's distances take two bytes, and not four. */
  boolean jumpsShort(int offset) {
    return Opcode.length(opcode(offset)) == 3;
  }

  /** The offset to which a jump leads. */
  int target(int offset, int index) {
    int position = start + jump(offset, index);
    return offset
        + (jumpsShort(offset) ? (short) file.unsigned16(position) : file.signed32(position));
  }
}
