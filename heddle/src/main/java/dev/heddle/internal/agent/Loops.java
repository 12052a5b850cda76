package dev.heddle.internal.agent;

import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The loops of one method, as the offsets of the instructions that jump backward. */
final class Loops {
  /** Every backward jump. */
  final BitSet backEdges = new BitSet();

  /** Those that close an innermost loop which counts an {@code int} toward a limit. */
  final BitSet counted = new BitSet();

  /**
   * Whether a method's code, or a whole class, might hold a backward jump, judged from its bytes
   * without decoding them. Most cannot, and this spares them the slower reading.
   */
  static boolean arePossibleIn(byte[] bytes) {
    for (int index = 0; index + 2 < bytes.length; index++) {
      int opcode = bytes[index] & 0xff;
      if (opcode < 0x99) {
        continue;
      }
      int offset = bytes[index + 1] << 8 | (bytes[index + 2] & 0xff);
      boolean branches = opcode <= 0xa7 || opcode == 0xc6 || opcode == 0xc7; // ifeq to ifnonnull
      boolean negativeWideOffset = opcode == 0xff && bytes[index + 1] == -1; // switches and goto_w
      if (negativeWideOffset
          || (branches && (offset < 0 || (offset == 0 && opcode == 0xa7)) && index + offset >= 0)) {
        return true;
      }
    }
    return false;
  }

  Loops(CodeAttribute code) {
    var instructions = new Instruction[code.codeLength()];
    int offset = 0;
    for (CodeElement element : code) {
      if (element instanceof Instruction instruction) {
        instructions[offset] = instruction;
        int target = earliestTarget(instruction, code);
        if (target <= offset) {
          if (backEdges.nextSetBit(target) < 0 && counts(instructions, target, offset)) {
            counted.set(offset);
          }
          backEdges.set(offset);
        }
        offset += instruction.sizeInBytes();
      }
    }
  }

  private static int earliestTarget(Instruction instruction, CodeAttribute code) {
    if (instruction instanceof BranchInstruction branch) {
      return code.labelToBci(branch.target());
    } else if (instruction instanceof TableSwitchInstruction table) {
      return earliestTarget(table.defaultTarget(), table.cases(), code);
    } else if (instruction instanceof LookupSwitchInstruction lookup) {
      return earliestTarget(lookup.defaultTarget(), lookup.cases(), code);
    }
    return Integer.MAX_VALUE;
  }

  private static int earliestTarget(Label otherwise, List<SwitchCase> cases, CodeAttribute code) {
    int earliest = code.labelToBci(otherwise);
    for (SwitchCase each : cases) {
      earliest = Math.min(earliest, code.labelToBci(each.target()));
    }
    return earliest;
  }

  /**
   * Whether the loop steps a variable that nothing else in it assigns, and its test reads that
   * variable. The test is the first branch of a loop that ends in {@code goto}, and otherwise the
   * last. A wrong guess only changes how soon the loop's check is armed.
   */
  private static boolean counts(Instruction[] instructions, int start, int end) {
    var body = new ArrayList<Instruction>();
    for (int offset = start; offset <= end; offset += instructions[offset].sizeInBytes()) {
      body.add(instructions[offset]);
    }
    var stepped = new BitSet();
    var assigned = new BitSet();
    for (Instruction instruction : body) {
      if (instruction instanceof IncrementInstruction step) {
        stepped.set(step.slot());
      } else if (instruction instanceof StoreInstruction store) {
        assigned.set(store.slot());
      }
    }
    stepped.andNot(assigned);
    boolean testsFirst = body.getLast().opcode() == Opcode.GOTO;
    for (Instruction instruction :
        testsFirst ? body : body.subList(0, body.size() - 1).reversed()) {
      if (instruction instanceof BranchInstruction) {
        return false;
      } else if (instruction instanceof LoadInstruction load
          && load.typeKind() == TypeKind.INT
          && stepped.get(load.slot())) {
        return true;
      }
    }
    return false;
  }
}
