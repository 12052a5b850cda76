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

  /** The counted jumps whose loop counts up to a limit, which its {@linkplain #test test} loads. */
  final BitSet bounded = new BitSet(0);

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
    boolean mayStoreNull = false; // Loading the limit could then throw, and from the wrong place.
    int last = Opcode.NOP;
    for (int offset = top; offset < end; offset = code.next(offset)) {
      last = code.opcode(offset);
      calls |= Opcode.isCall(last);
      mayStoreNull |= Opcode.mayStoreReference(last);
      if (last == Opcode.INVOKESTATIC
          && code.file.namesMethod(code.start + offset + 1, "onSpinWait")) {
        spinning.set(end);
      }
    }
    counted.set(end, !calls && last == Opcode.IINC);
    // A test with a line of its own must run on each turn, for the sake of a breakpoint there.
    bounded.set(
        end,
        counted.get(end)
            && !mayStoreNull
            && stepsItsCounter(code, top, end)
            && test(code, end) >= 0
            && !code.beginsALine(top));
  }

  /** Whether the loop ends by raising the variable that it begins by loading. */
  private static boolean stepsItsCounter(Code code, int top, int end) {
    int slot = code.file.unsigned8(code.start + end - 2);
    int first = code.opcode(top);
    return code.opcode(end) == Opcode.GOTO
        && code.file.bytes[code.start + end - 1] > 0
        && (first == Opcode.ILOAD
            ? code.file.unsigned8(code.start + top + 1) == slot
            : slot < 4 && first == Opcode.ILOAD_0 + slot);
  }

  /**
   * The branch that leaves the loop closed at {@code end} once its counter has passed a limit, or
   * -1. Only the counter and the limit come before it, and computing them twice changes nothing.
   */
  static int test(Code code, int end) {
    int limit = code.next(code.target(end, 0));
    int offset = limit;
    int depth = 0;
    for (int effect; offset < end; offset = code.next(offset), depth += effect) {
      effect = Opcode.effectOnStack(code.opcode(offset));
      if (effect == Opcode.IMPURE || depth + effect < 1) {
        break;
      }
    }
    int opcode = code.opcode(offset);
    boolean isUpperBound = opcode == Opcode.IF_ICMPGE || opcode == Opcode.IF_ICMPGT;
    // The compiler unrolls a loop whose limit is a small constant, and does it best undisturbed.
    boolean isBrief = code.opcode(limit) <= Opcode.BIPUSH && code.next(limit) == offset;
    return depth == 1 && isUpperBound && !isBrief && code.target(offset, 0) > end ? offset : -1;
  }
}
