package dev.heddle.internal.agent.bytecode;

import dev.heddle.internal.jdk.Patch;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/** Applies patches to the bytes of one class. No patch adds a branch, or changes a stack frame. */
public final class PatchSplicer implements CodeTables.Relocation {
  /** More than a patch's constants and instructions take. */
  private static final int MOST_GROWTH = 1024;

  /**
   * The length of the instructions that prefix a method, which keeps the tables of switches
   * aligned.
   */
  private static final int PREFIX_LENGTH = 4;

  private final ClassBytes file;

  /** The class with its calls overwritten, from which the splice copies. */
  private final byte[] changed;

  private final Splice splice;

  private PatchSplicer(byte[] bytes, int patches) {
    file = new ClassBytes(bytes);
    changed = bytes.clone();
    splice = new Splice(new ClassBytes(changed), patches * MOST_GROWTH);
  }

  /**
   * Returns the class with all of the patches.
   *
   * @throws IllegalStateException if one of them finds no place
   */
  public static byte[] apply(byte[] bytes, List<Patch> patches) {
    return new PatchSplicer(bytes, patches.size()).apply(patches);
  }

  private byte[] apply(List<Patch> patches) {
    int firstConstant = splice.extendPool(patches.size());
    var places = new int[patches.size()];
    for (int index = 0; index < places.length; index++) {
      Patch patch = patches.get(index);
      places[index] = find(patch.method());
      MethodTypeDesc type = typeOf(patch.method());
      String hookType = type.descriptorString();
      if (!patch.callee().isEmpty()) {
        hookType =
            changeCalls(new Code(file, places[index]), patch, Splice.hook(firstConstant, index));
      } else if (patch.kind() == Patch.Kind.PREFIX) {
        hookType = "(" + type.parameterList().getLast().descriptorString() + ")V";
      }
      splice.putHook(firstConstant, index, patch.hook(), hookType);
    }
    for (int method : file.methods()) { // The splice can only go forward.
      for (int index = 0; index < places.length; index++) {
        Patch patch = patches.get(index);
        if (patch.callee().isEmpty() && places[index] == file.codeOf(method)) {
          rewrite(new Code(file, places[index]), patch, Splice.hook(firstConstant, index));
        }
      }
    }
    return splice.finish();
  }

  /** The position of the code of a method, given its name and descriptor. */
  private int find(String wanted) {
    for (int method : file.methods()) {
      if (file.isMember(method + 2, wanted) && file.codeOf(method) >= 0) {
        return file.codeOf(method);
      }
    }
    throw new IllegalStateException("has no " + wanted);
  }

  private static MethodTypeDesc typeOf(String method) {
    return MethodTypeDesc.ofDescriptor(method.substring(method.indexOf('(')));
  }

  /** Overwrites each call where it stands, and returns the type that the hook must have. */
  private String changeCalls(Code code, Patch patch, int hook) {
    String type = null;
    for (int offset = 0; offset < code.length; offset = code.next(offset)) {
      int opcode = code.opcode(offset);
      int position = code.start + offset;
      if (opcode >= Opcode.INVOKEVIRTUAL
          && opcode <= Opcode.INVOKESTATIC
          && file.isMember(file.memberOf(position + 1), patch.callee())) {
        String receiver =
            opcode == Opcode.INVOKESTATIC ? "" : "L" + file.ownerOf(position + 1) + ";";
        type = "(" + receiver + patch.callee().substring(patch.callee().indexOf('(') + 1);
        boolean drops = patch.kind() == Patch.Kind.DROP;
        changed[position] = (byte) (drops ? Opcode.POP : Opcode.INVOKESTATIC);
        changed[position + 1] = (byte) (drops ? Opcode.NOP : hook >> 8);
        changed[position + 2] = (byte) (drops ? Opcode.NOP : hook);
      }
    }
    if (type == null) {
      throw new IllegalStateException("has no call of " + patch.callee() + " in " + patch.method());
    }
    return type;
  }

  /** Copies on to the end of a method's code, which it replaces or prefixes. */
  private void rewrite(Code code, Patch patch, int hook) {
    MethodTypeDesc type = typeOf(patch.method());
    splice.copyUpTo(code.attribute);
    int attribute = splice.written;
    splice.copy(ClassBytes.ATTRIBUTE_HEADER);
    splice.put16(splice.take16() + 2 * type.parameterCount() + 2); // The arguments go on the stack.
    splice.copyUpTo(code.start);
    int start = splice.written;
    if (patch.kind() == Patch.Kind.PREFIX) {
      splice.put8(Opcode.ALOAD_0 + type.parameterCount());
      splice.put8(Opcode.INVOKESTATIC);
      splice.put16(hook);
      splice.copyUpTo(code.start + code.length);
      splice.set(start - 4, 4, splice.written - start);
      new CodeTables(file, splice, this).copy();
    } else {
      int slot = 0;
      for (ClassDesc parameter : type.parameterList()) {
        splice.put8(Opcode.ILOAD + kindOf(parameter));
        splice.put8(slot);
        slot += kindOf(parameter) % 2 + 1;
      }
      splice.put8(Opcode.INVOKESTATIC);
      splice.put16(hook);
      splice.put8(Opcode.IRETURN + kindOf(type.returnType()));
      splice.set(start - 4, 4, splice.written - start);
      splice.put16(0); // The new body has neither exception handlers nor tables.
      splice.put16(0);
      splice.read = file.afterAttribute(code.attribute);
    }
    splice.endAttribute(attribute);
  }

  /** The place of a type in the order of the loads and returns. The odd ones take two slots. */
  private static int kindOf(ClassDesc type) {
    return type.isPrimitive() ? Math.max("IJFDLV".indexOf(type.descriptorString()), 0) : 4;
  }

  @Override
  public int moved(int offset) {
    return offset + PREFIX_LENGTH;
  }
}
