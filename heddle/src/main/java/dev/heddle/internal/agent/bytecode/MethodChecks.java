package dev.heddle.internal.agent.bytecode;

import java.util.Arrays;

/**
 * The checks of one method. Each stands before a <i>back edge</i>, an instruction that jumps
 * backward, and a jump to that instruction now lands on its check.
 *
 * <p>Most checks are <i>split</i>: they jump back themselves unless a call of the scheduler is due.
 * The JIT compiler then sees an inner loop that calls nothing, which it can unroll and hoist loads
 * from. Plain arithmetic gains nothing by that, and once inlined would lose its registers.
 */
final class MethodChecks implements CodeTables.Relocation {
  // The bridge's methods, in the order of their constants.
  static final int CHECK = 0;
  static final int IS_DUE = 1;
  static final int LOOK = 2;

  /** What a check can add to the class: sixteen bytes, and two to the next stack map frame. */
  static final int MOST_GROWTH = 18;

  /** HotSpot does not compile a longer method. */
  private static final int LONGEST_COMPILED = 8_000;

  private final String method;
  private final Code code;
  private final Loops loops;

  /** The back edges, in order. */
  private final int[] edges;

  /** The bytes that the checks before each edge add, and last those of all. */
  private final int[] growth;

  MethodChecks(String method, Code code, Loops loops) {
    this.method = method;
    this.code = code;
    this.loops = loops;
    edges = new int[loops.backEdges.cardinality()];
    growth = new int[edges.length + 1];
    for (int index = 0, edge = -1; index < edges.length; index++) {
      edge = loops.backEdges.nextSetBit(edge + 1);
      edges[index] = edge;
      int width = isSplit(edge) ? 13 : loops.arithmetic.get(edge) ? 8 : 7;
      // Padding keeps the tables of switches aligned.
      growth[index + 1] = growth[index] + (loops.hasSwitch ? (width + 3) & ~3 : width);
    }
  }

  private boolean isSplit(int edge) {
    return code.opcode(edge) == Opcode.GOTO && !loops.arithmetic.get(edge);
  }

  int count() {
    return edges.length;
  }

  /** Whether every jump stays within 16 bits, and a method that could be compiled still can. */
  boolean fit() {
    return moved(code.length)
        <= (code.length <= LONGEST_COMPILED ? LONGEST_COMPILED : Short.MAX_VALUE);
  }

  @Override
  public int moved(int offset) {
    int found = Arrays.binarySearch(edges, offset);
    return offset + growth[found < 0 ? -found - 1 : found];
  }

  /** Copies on to the end of this method's code, given the first of the new constants. */
  void write(Splice splice, String className, int constants) {
    splice.copyUpTo(code.attribute);
    int attribute = splice.written;
    splice.copy(ClassBytes.ATTRIBUTE_HEADER);
    splice.put16(splice.take16() + 2); // The check's arguments go on the stack.
    splice.copyUpTo(code.start);
    int start = splice.written;
    splice.set(start - 4, 4, moved(code.length));
    for (int offset = 0; offset < code.length; offset = code.next(offset)) {
      if (code.jumps(offset) > 0) {
        splice.copyUpTo(code.start + offset);
        if (loops.backEdges.get(offset)) {
          writeCheck(splice, className, offset, constants, start);
          while (splice.written - start < moved(offset + 1) - 1) {
            splice.put8(Opcode.NOP);
          }
        }
        copyJump(splice, offset, splice.written - start);
      }
    }
    splice.copyUpTo(code.start + code.length);
    new CodeTables(code.file, splice, this).copy();
    splice.endAttribute(attribute);
  }

  private void writeCheck(Splice splice, String className, int edge, int constants, int start) {
    boolean counted = loops.counted.get(edge);
    int site = Sites.of(className, method, counted ? Sites.Kind.COUNTED_LOOP : Sites.Kind.LOOP);
    Sites.add(site);
    if (loops.arithmetic.get(edge)) {
      splice.put8(Opcode.ILOAD); // It loads the variable that the loop has just stepped.
      splice.put8(code.file.unsigned8(code.start + edge - 2));
    } else if (!isSplit(edge)) {
      splice.put8(Opcode.ICONST_0);
    }
    splice.put8(Opcode.SIPUSH);
    splice.put16(loops.spinning.get(edge) ? site | 1 << 15 : site);
    splice.put8(Opcode.INVOKESTATIC);
    splice.put16(Splice.hook(constants, isSplit(edge) ? IS_DUE : CHECK));
    if (isSplit(edge)) {
      int distance = moved(code.target(edge, 0)) - (splice.written - start);
      splice.put8(Opcode.IFEQ);
      splice.put16(distance & 0xffff);
      splice.put8(loops.spinning.get(edge) ? Opcode.ICONST_M1 : Opcode.ICONST_0);
      splice.put8(Opcode.INVOKESTATIC);
      splice.put16(Splice.hook(constants, LOOK));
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
