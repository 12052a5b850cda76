package dev.heddle.internal.agent.preempt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.jdk.Bridge;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.attribute.StackMapFrameInfo.UninitializedVerificationTypeInfo;
import java.lang.classfile.attribute.StackMapFrameInfo.VerificationTypeInfo;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LocalVariable;
import java.lang.classfile.instruction.LocalVariableType;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A class as the JDK's ClassFile API reads it, with its checks left out. A place in a method is
 * given as the number of other instructions before it, so checks must not change the lines.
 */
final class Listing {
  final List<String> lines = new ArrayList<>();

  /** The methods that hold a backward branch with no check just before it. */
  final List<String> unchecked = new ArrayList<>();

  private CodeAttribute code;
  private int[] places;

  Listing(byte[] bytes) {
    for (MethodModel method : ClassFile.of().parse(bytes).methods()) {
      String name = method.methodName().stringValue();
      lines.add(name + method.methodType());
      code = method.findAttribute(Attributes.code()).orElse(null);
      if (code != null) {
        listCode(name);
      }
    }
  }

  private void listCode(String method) {
    List<CodeElement> elements = code.elementList();
    List<Instruction> all =
        elements.stream()
            .filter(Instruction.class::isInstance)
            .map(Instruction.class::cast)
            .toList();
    BitSet added = findChecks(all);
    var kept = new ArrayList<Instruction>();
    places = new int[code.codeLength() + 1];
    boolean checked = false;
    for (int index = 0, offset = 0; index < all.size(); index++) {
      Instruction instruction = all.get(index);
      if (added.get(index)) {
        checked = true;
      } else if (instruction.opcode() != Opcode.NOP) {
        if (instruction instanceof BranchInstruction branch
            && code.labelToBci(branch.target()) <= offset
            && !checked) {
          unchecked.add(method);
        }
        checked = false;
        kept.add(instruction);
      }
      offset += instruction.sizeInBytes();
      places[offset] = kept.size();
    }
    Set<Integer> stripBodies = verifyJumps(all, added, kept);
    kept.forEach(instruction -> lines.add(describe(instruction)));
    int offset = 0;
    for (CodeElement element : elements) {
      switch (element) {
        case Instruction instruction -> offset += instruction.sizeInBytes();
        case LineNumber line -> lines.add("line " + line.line() + " @" + places[offset]);
        case ExceptionCatch each ->
            lines.add(each.catchType() + at(each.tryStart(), each.tryEnd(), each.handler()));
        case LocalVariable each -> lines.add(each.name() + at(each.startScope(), each.endScope()));
        case LocalVariableType each ->
            lines.add(each.signature() + at(each.startScope(), each.endScope()));
        default -> {}
      }
    }
    for (var table : code.findAttributes(Attributes.stackMapTable())) {
      for (var frame : table.entries()) {
        if (!stripBodies.contains(placeOf(frame.target()))) {
          lines.add(at(frame.target()) + describe(frame.locals()) + describe(frame.stack()));
        }
      }
    }
  }

  /** The instructions that were added: each call of the bridge, its arguments and its jumps. */
  private static BitSet findChecks(List<Instruction> all) {
    var added = new BitSet();
    for (int index = 0; index < all.size(); index++) {
      switch (hookOf(all.get(index))) {
        case "check" -> added.set(index - 1, index + 1);
        case "look" -> {
          int copies = 0;
          while (hookOf(all.get(index - 2 - 2 * copies)).equals("copy")) {
            copies++;
            var load = (LoadInstruction) all.get(index - 1 - 2 * copies);
            var store = (StoreInstruction) all.get(index + copies);
            assertThat(store.slot()).isEqualTo(load.slot());
          }
          added.set(index - 1 - 2 * copies, index + 1 + copies);
        }
        case "checksLeft" -> added.set(index - 1, index + 2);
        case "beginStrip" -> added.set(index - 2, index + 1);
        case "endOfStrip" -> {
          int loads = loadsOfTest(all, index);
          added.set(index - 1 - loads, index + 3 + loads);
        }
        default -> {}
      }
    }
    return added;
  }

  /** The length, without its branch, of the test that is repeated after the end of a strip. */
  private static int loadsOfTest(List<Instruction> all, int call) {
    int loads = 0;
    while (!(all.get(call + 2 + loads) instanceof BranchInstruction)) {
      loads++;
    }
    return loads;
  }

  /** Asserts where the added jumps lead, and returns the places at which strips begin. */
  private Set<Integer> verifyJumps(List<Instruction> all, BitSet added, List<Instruction> kept) {
    var bodies = new HashSet<Integer>();
    for (int index = 0; index < all.size(); index++) {
      String hook = hookOf(all.get(index));
      if (!hook.equals("checksLeft") && !hook.equals("endOfStrip")) {
        continue;
      }
      int edge = added.nextClearBit(index);
      while (all.get(edge).opcode() == Opcode.NOP) {
        edge++;
      }
      int top = placeOf(((BranchInstruction) all.get(edge)).target());
      int back = placeOf(((BranchInstruction) all.get(index + 1)).target());
      int test = hook.equals("checksLeft") ? 0 : loadsOfTest(all, index) + 1;
      assertThat(back).isEqualTo(top + test);
      for (int step = 0; step < test; step++) {
        assertThat(describe(all.get(index + 2 + step))).isEqualTo(describe(kept.get(top + step)));
        bodies.add(back);
      }
    }
    return bodies;
  }

  /** The method of the bridge that an instruction calls, or an empty name. */
  private static String hookOf(Instruction instruction) {
    return instruction instanceof InvokeInstruction call
            && call.owner().name().equalsString(Bridge.INTERNAL_NAME)
        ? call.name().stringValue()
        : "";
  }

  private String describe(Instruction instruction) {
    return switch (instruction) {
      case BranchInstruction branch -> branch.opcode() + at(branch.target());
      case JsrInstruction call -> call.opcode() + at(call.target());
      case TableSwitchInstruction table -> describe(table.defaultTarget(), table.cases());
      case LookupSwitchInstruction lookup -> describe(lookup.defaultTarget(), lookup.cases());
      default -> instruction.toString();
    };
  }

  private String describe(Label otherwise, List<SwitchCase> cases) {
    return cases.stream().map(each -> each.caseValue() + at(each.target())).toList()
        + at(otherwise);
  }

  private String describe(List<VerificationTypeInfo> types) {
    return types.stream()
        .map(
            type ->
                type instanceof UninitializedVerificationTypeInfo fresh
                    ? at(fresh.newTarget())
                    : type.toString())
        .toList()
        .toString();
  }

  private int placeOf(Label label) {
    return places[code.labelToBci(label)];
  }

  private String at(Label... labels) {
    var text = new StringBuilder();
    for (Label label : labels) {
      text.append(" @").append(placeOf(label));
    }
    return text.toString();
  }
}
