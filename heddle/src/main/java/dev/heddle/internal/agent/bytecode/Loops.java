package dev.heddle.internal.agent.bytecode;

import java.util.BitSet;

/** The loops of one method, as the offsets of the instructions that jump backward. */
final class Loops {
  /** Every backward jump. */
  final BitSet backEdges = new BitSet(0);

  /**
   * The jumps that close an innermost loop which calls nothing, and ends by stepping a variable.
   */
  final BitSet counted = new BitSet(0);

  /** The counted jumps whose loop uses no array, and counts by one. */
  final BitSet arithmetic = new BitSet(0);

  /** The jumps that close an innermost loop which calls {@link Thread#onSpinWait}. */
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

  private void classify(Code code, int top, int end) {
    boolean calls = false;
    boolean usesArray = false;
    int last = Opcode.NOP;
    for (int offset = top; offset < end; offset = code.next(offset)) {
      last = code.opcode(offset);
      calls |= Opcode.isCall(last);
      usesArray |= Opcode.usesArray(last);
      if (last == Opcode.INVOKESTATIC
          && code.file.namesMethod(code.start + offset + 1, "onSpinWait")) {
        spinning.set(end);
      }
    }
    counted.set(end, !calls && last == Opcode.IINC);
    arithmetic.set(end, counted.get(end) && !usesArray && stepsItsCounter(code, top, end));
  }

  /**
   * Whether the loop ends by stepping, by one, the variable that it begins by loading. That load
   * proves to the verifier that the variable can be loaded just before the jump.
   */
  private static boolean stepsItsCounter(Code code, int top, int end) {
    int slot = code.file.unsigned8(code.start + end - 2);
    int first = code.opcode(top);
    return code.opcode(end) == Opcode.GOTO
        && Math.abs(code.file.bytes[code.start + end - 1]) == 1
        && (first == Opcode.ILOAD
            ? code.file.unsigned8(code.start + top + 1) == slot
            : slot < 4 && first == Opcode.ILOAD_0 + slot);
  }
}
