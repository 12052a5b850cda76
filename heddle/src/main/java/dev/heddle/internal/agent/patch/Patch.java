package dev.heddle.internal.agent.patch;

import dev.heddle.internal.jdk.Bridge;
import java.lang.classfile.Attributes;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.StackMapTableAttribute;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import org.jspecify.annotations.Nullable;

/** A change to one method of the JDK. It is used by one thread at a time. */
abstract class Patch implements CodeTransform {
  private static final ClassDesc BRIDGE = ClassDesc.ofInternalName(Bridge.INTERNAL_NAME);

  final String method;
  final MethodTypeDesc type;

  /** Whether the change has found its place. */
  boolean matched;

  /** The code being changed. */
  @Nullable CodeModel original;

  private Patch(String method, String descriptor) {
    this.method = method;
    this.type = MethodTypeDesc.ofDescriptor(descriptor);
  }

  /** A patch adds no branch, so the method's own stack map frames stay true. */
  @Override
  public void atEnd(CodeBuilder code) {
    var frames =
        original == null ? null : original.findAttribute(Attributes.stackMapTable()).orElse(null);
    if (frames != null) {
      code.with(StackMapTableAttribute.of(frames.entries()));
    }
  }

  /** Replaces a static method with the bridge's method of the same name and type. */
  static Patch forward(String method, String descriptor) {
    return new Patch(method, descriptor) {
      @Override
      public void accept(CodeBuilder code, CodeElement dropped) {}

      @Override
      public void atEnd(CodeBuilder code) {
        for (int index = 0; index < type.parameterCount(); index++) {
          code.loadLocal(TypeKind.from(type.parameterType(index)), code.parameterSlot(index));
        }
        code.invokestatic(BRIDGE, this.method, type);
        code.return_(TypeKind.from(type.returnType()));
        matched = true;
      }
    };
  }

  /** Makes a method first pass one of its parameters to the bridge's method {@code hook}. */
  static Patch announce(String method, String descriptor, int parameter, String hook) {
    return new Patch(method, descriptor) {
      @Override
      public void atStart(CodeBuilder code) {
        ClassDesc passed = type.parameterType(parameter);
        code.loadLocal(TypeKind.from(passed), code.parameterSlot(parameter));
        code.invokestatic(BRIDGE, hook, MethodTypeDesc.of(ConstantDescs.CD_void, passed));
        matched = true;
      }

      @Override
      public void accept(CodeBuilder code, CodeElement element) {
        code.with(element);
      }
    };
  }

  /** Sends a method's calls to an instance method to the bridge's static one of the same name. */
  static Patch redirectCall(String method, String descriptor, String callee, String calleeType) {
    return new Patch(method, descriptor) {
      @Override
      public void accept(CodeBuilder code, CodeElement element) {
        if (element instanceof InvokeInstruction call && isCall(call, callee, calleeType)) {
          ClassDesc receiver = call.owner().asSymbol();
          code.invokestatic(BRIDGE, callee, call.typeSymbol().insertParameterTypes(0, receiver));
          matched = true;
        } else {
          code.with(element);
        }
      }
    };
  }

  private static boolean isCall(InvokeInstruction call, String name, String descriptor) {
    return call.opcode() != Opcode.INVOKESTATIC
        && call.name().equalsString(name)
        && call.type().equalsString(descriptor);
  }

  /** Takes out of a method its calls to {@code callee}, an instance method of type {@code ()V}. */
  static Patch dropCall(String method, String descriptor, String callee) {
    return new Patch(method, descriptor) {
      @Override
      public void accept(CodeBuilder code, CodeElement element) {
        if (element instanceof InvokeInstruction call && isCall(call, callee, "()V")) {
          code.pop();
          matched = true;
        } else {
          code.with(element);
        }
      }
    };
  }
}
