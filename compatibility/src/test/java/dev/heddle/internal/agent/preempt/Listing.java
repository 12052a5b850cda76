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
import java.lang.classfile.instruction.LocalVariable;
import java.lang.classfile.instruction.LocalVariableType;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.util.ArrayList;
import java.util.List;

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
    var kept = new ArrayList<Instruction>();
    places = new int[code.codeLength() + 1];
    boolean checked = false;
    Label shortcut = null;
    for (int index = 0, offset = 0; index < all.size(); index++) {
      Instruction instruction = all.get(index);
      if (instruction instanceof BranchInstruction branch
          && code.labelToBci(branch.target()) <= offset
          && !checked) {
        unchecked.add(method);
      }
      if (isJumpOfCheck(all, index)) {
        shortcut = ((BranchInstruction) instruction).target();
      } else if (shortcut != null && instruction instanceof BranchInstruction edge) {
        assertThat(code.labelToBci(shortcut)).as(method).isEqualTo(code.labelToBci(edge.target()));
        shortcut = null;
      }
      if (isInCheck(all, index)) {
        checked = true;
      } else if (instruction.opcode() != Opcode.NOP) {
        checked = false;
        kept.add(instruction);
      }
      offset += instruction.sizeInBytes();
      places[offset] = kept.size();
    }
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
        lines.add(at(frame.target()) + describe(frame.locals()) + describe(frame.stack()));
      }
    }
  }

  /**
   * A check is a counter or zero, a site and a call. A split one is a site, a call, a jump back, a
   * constant and a second call.
   */
  private static boolean isInCheck(List<Instruction> all, int index) {
    return callsBridge(all, index)
        || callsBridge(all, index + 1)
        || isJumpOfCheck(all, index)
        || (callsBridge(all, index + 2)
            && ((InvokeInstruction) all.get(index + 2)).name().equalsString("check"));
  }

  private static boolean isJumpOfCheck(List<Instruction> all, int index) {
    return index > 0
        && callsBridge(all, index - 1)
        && ((InvokeInstruction) all.get(index - 1)).name().equalsString("isDue");
  }

  private static boolean callsBridge(List<Instruction> all, int index) {
    return index < all.size()
        && all.get(index) instanceof InvokeInstruction call
        && call.owner().name().equalsString(Bridge.INTERNAL_NAME);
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

  private String at(Label... labels) {
    var text = new StringBuilder();
    for (Label label : labels) {
      text.append(" @").append(places[code.labelToBci(label)]);
    }
    return text.toString();
  }
}
