package dev.heddle.internal.agent;

import java.lang.classfile.Opcode;
import java.util.Arrays;

/**
 * The checks of one method. A check is a constant and a call. A jump to a back edge lands on that
 * edge's check, and a jump to the first instruction lands after the entry check.
 */
final class MethodChecks {
  /** What a check can add to the class: eight bytes, and two to the next stack map frame. */
  static final int MOST_GROWTH = 10;

  private static final int CHECK_BYTES = 6;

  /** HotSpot does not compile a longer method. */
  private static final int LONGEST_COMPILED = 8_000;

  private final String method;
  private final Code code;
  private final Loops loops;
  private final boolean atEntry;

  /** The back edges that get a check, in order. */
  private final int[] edges;

  /** A check is padded where that keeps the tables of switches aligned. */
  private final int width;

  MethodChecks(String method, Code code, Loops loops, boolean atEntry) {
    this.method = method;
    this.code = code;
    this.loops = loops;
    this.atEntry = atEntry;
    width = loops.hasSwitch ? 8 : CHECK_BYTES;
    edges = new int[loops.backEdges.cardinality()];
    for (int index = 0, edge = -1; index < edges.length; index++) {
      edge = loops.backEdges.nextSetBit(edge + 1);
      edges[index] = edge;
    }
  }

  int count() {
    return edges.length + (atEntry ? 1 : 0);
  }

  /** Whether every jump stays within 16 bits, and a method that could be compiled still can. */
  boolean fit() {
    return moved(code.length)
        <= (code.length <= LONGEST_COMPILED ? LONGEST_COMPILED : Short.MAX_VALUE);
  }

  /** Where a jump to {@code offset} lands once the checks are in. */
  int moved(int offset) {
    int found = Arrays.binarySearch(edges, offset);
    return offset + width * ((found < 0 ? -found - 1 : found) + (atEntry ? 1 : 0));
  }

  /** Copies on to the end of this method's code, with calls of the constant {@code callee}. */
  void write(Splice splice, String className, int callee) {
    splice.copyUpTo(code.attribute);
    int attribute = splice.written;
    splice.copy(ClassBytes.ATTRIBUTE_HEADER);
    splice.put16(splice.take16() + 1); // The site's number goes on the stack.
    splice.copyUpTo(code.start);
    int start = splice.written;
    splice.set(start - 4, 4, moved(code.length));
    if (atEntry) {
      writeCheck(splice, Sites.of(className, method, Sites.Kind.ENTRY), callee);
    }
    for (int offset = 0; offset < code.length; offset = code.next(offset)) {
      if (code.jumps(offset) > 0) {
        splice.copyUpTo(code.start + offset);
        if (loops.backEdges.get(offset)) {
          var kind = loops.counted.get(offset) ? Sites.Kind.COUNTED_LOOP : Sites.Kind.LOOP;
          writeCheck(splice, Sites.of(className, method, kind), callee);
        }
        copyJump(splice, offset, splice.written - start);
      }
    }
    splice.copyUpTo(code.start + code.length);
    new CodeTables(code.file, splice, this).copy();
    splice.endAttribute(attribute);
  }

  private void writeCheck(Splice splice, int site, int callee) {
    Sites.add(site);
    splice.put8(Opcode.SIPUSH.bytecode());
    splice.put16(site);
    splice.put8(Opcode.INVOKESTATIC.bytecode());
    splice.put16(callee);
    for (int padding = CHECK_BYTES; padding < width; padding++) {
      splice.put8(Opcode.NOP.bytecode());
    }
  }

  private void copyJump(Splice splice, int offset, int newOffset) {
    int position = splice.written;
    splice.copyUpTo(code.start + code.next(offset));
    for (int index = code.jumps(offset) - 1; index >= 0; index--) {
      splice.set(
          position + code.jump(offset, index) - offset,
          code.jumpsShort(offset) ? 2 : 4,
          moved(code.target(offset, index)) - newOffset);
    }
  }
}
