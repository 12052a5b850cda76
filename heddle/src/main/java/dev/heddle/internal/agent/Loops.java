package dev.heddle.internal.agent;

import java.lang.classfile.Opcode;
import java.util.BitSet;

/** The loops of one method, as the offsets of the instructions that jump backward. */
final class Loops {
  /** Every backward jump. */
  final BitSet backEdges = new BitSet(0);

  /** Those that close an innermost loop which counts an {@code int} toward a limit. */
  final BitSet counted = new BitSet(0);

  /** Whether the method has a switch, whose table is aligned to four bytes. */
  boolean hasSwitch;

  Loops(Code code) {
    for (int offset = 0; offset < code.length; offset = code.next(offset)) {
      int jumps = code.jumps(offset);
      if (jumps == 0 || Code.isSubroutineCall(code.opcode(offset))) {
        continue;
      }
      hasSwitch |= code.opcode(offset).kind() != Opcode.Kind.BRANCH;
      int top = Integer.MAX_VALUE;
      for (int index = 0; index < jumps; index++) {
        top = Math.min(top, code.target(offset, index));
      }
      if (top <= offset) {
        counted.set(offset, backEdges.nextSetBit(top) < 0 && counts(code, top, offset));
        backEdges.set(offset);
      }
    }
  }

  /**
   * Whether the loop steps a variable that nothing else in it assigns, and its test reads that
   * variable. The test is the first branch of a loop that ends in {@code goto}, and otherwise the
   * last. A wrong guess only changes how soon the loop's check is armed.
   */
  private static boolean counts(Code code, int top, int end) {
    boolean testsFirst = code.opcode(end) == Opcode.GOTO;
    boolean inTest = true;
    var tested = new BitSet();
    var stepped = new BitSet();
    var assigned = new BitSet();
    for (int offset = top; offset < end; offset = code.next(offset)) {
      Opcode opcode = code.opcode(offset);
      Opcode.Kind kind = opcode.kind();
      if (kind == Opcode.Kind.INCREMENT) {
        stepped.set(code.slot(offset));
      } else if (kind == Opcode.Kind.STORE) {
        assigned.set(code.slot(offset));
      } else if (kind == Opcode.Kind.LOAD && inTest) {
        tested.set(code.slot(offset));
      } else if (kind == Opcode.Kind.BRANCH && testsFirst) {
        inTest = false;
      } else if (kind == Opcode.Kind.BRANCH) {
        tested.clear();
      }
    }
    stepped.andNot(assigned);
    return stepped.intersects(tested);
  }
}
