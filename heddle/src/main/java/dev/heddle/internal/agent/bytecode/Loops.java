package dev.heddle.internal.agent.bytecode;

import java.util.BitSet;

/** The loops of one method, as the offsets of the instructions that jump backward. */
final class Loops {
  /** Every backward jump. */
  final BitSet backEdges = new BitSet(0);

  /** Those that close an innermost loop which calls nothing, and counts a variable by one. */
  final BitSet counted = new BitSet(0);

  /** Those that close an innermost loop which calls {@link Thread#onSpinWait}. */
  final BitSet spinning = new BitSet(0);

  /** Whether the method has a switch, whose table is aligned to four bytes. */
  boolean hasSwitch;

  Loops(Code code) {
    for (int offset = 0; offset < code.length; offset = code.next(offset)) {
      int jumps = code.jumps(offset);
      if (jumps == 0 || Code.isSubroutineCall(code.opcode(offset))) {
        continue;
      }
      hasSwitch |= Opcode.isSwitch(code.opcode(offset));
      int top = Integer.MAX_VALUE;
      for (int index = 0; index < jumps; index++) {
        top = Math.min(top, code.target(offset, index));
      }
      if (top <= offset) {
        if (backEdges.nextSetBit(top) < 0) {
          classify(code, top, offset);
        }
        backEdges.set(offset);
      }
    }
  }

  /**
   * A counted loop begins by loading its variable, and ends by stepping it and jumping back. That
   * load also proves to the verifier that the variable can be loaded just before the jump.
   */
  private void classify(Code code, int top, int end) {
    boolean calls = false;
    int last = top;
    int secondLast = top;
    int thirdLast = top;
    int fourthLast = top;
    for (int offset = top; offset < end; offset = code.next(offset)) {
      int opcode = code.opcode(offset);
      calls |= Opcode.isCall(opcode);
      if (opcode == Opcode.INVOKESTATIC
          && code.file.namesMethod(code.start + offset + 1, "onSpinWait")) {
        spinning.set(end);
      }
      fourthLast = thirdLast;
      thirdLast = secondLast;
      secondLast = last;
      last = offset;
    }
    int first = code.opcode(top);
    if (calls || code.opcode(end) != Opcode.GOTO) {
      return;
    }
    boolean steps =
        code.opcode(last) == Opcode.IINC
            ? Opcode.plain(first) == Opcode.ILOAD
                && Math.abs(code.file.bytes[code.start + last + 2]) == 1
            : Opcode.plain(first) == Opcode.LLOAD
                && Opcode.plain(code.opcode(last)) == Opcode.LSTORE
                && (code.opcode(secondLast) == Opcode.LADD
                    || code.opcode(secondLast) == Opcode.LSUB)
                && code.opcode(fourthLast) == first
                && code.slot(fourthLast) == code.slot(top)
                && code.opcode(thirdLast) == Opcode.LCONST_1;
    counted.set(end, steps && code.slot(last) == code.slot(top));
  }
}
