package dev.heddle.benchmarks.sharing;

import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_VarHandle;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a class so that it calls {@link Recorder#touch} before each access to a field, an array
 * element, a {@code VarHandle} or an atomic variable. Constructors and constants are left alone.
 */
final class Probes {
  private static final ClassDesc RECORDER = ClassDesc.of(Recorder.class.getName());
  private static final ClassDesc HOLDER = ClassDesc.of(Recorder.Holder.class.getName());
  private static final MethodTypeDesc TOUCH =
      MethodTypeDesc.of(CD_void, CD_Object, CD_int, CD_Object, CD_String, CD_boolean);
  private static final String ATOMIC = ".*/atomic/Atomic(Boolean|Integer|Long|Reference)(Array)?";
  private static final String READ = "get(?!And).*|.*Value|length";

  /**
   * An instruction that touches memory.
   *
   * @param operands what it takes from the stack: a handle if it has one, then its coordinates
   * @param coordinates 0 for a static field, 1 for an object, 2 for an array and an index
   * @param field the name of a field that it accesses directly, after that of its class
   */
  private record Access(
      List<ClassDesc> operands,
      boolean hasHandle,
      int coordinates,
      @Nullable String field,
      boolean writes) {}

  private final ClassLoader loader;
  private final ClassFile classFile;

  /** Makes a rewriter for the classes that {@code loader} finds. */
  Probes(ClassLoader loader) {
    this.loader = loader;
    var resolver = ClassHierarchyResolver.ofClassLoading(loader);
    classFile = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(resolver));
  }

  byte[] insert(byte[] original) {
    ClassModel model = classFile.parse(original);
    String user = model.thisClass().asSymbol().displayName();
    ClassTransform transform =
        ClassTransform.transformingMethodBodies(
            method -> !method.methodName().stringValue().matches("<.*|heldIndex"),
            (code, element) -> {
              Access access = accessOf(element);
              if (access != null) {
                code.block(block -> probe(block, access, user));
              }
              code.with(element);
            });
    if (model.methods().stream().anyMatch(each -> each.methodName().equalsString("heldIndex"))) {
      var interfaces = new LinkedHashSet<>(List.of(HOLDER));
      model.interfaces().stream().map(ClassEntry::asSymbol).forEach(interfaces::add);
      transform =
          transform.andThen(
              ClassTransform.endHandler(end -> end.withInterfaceSymbols(List.copyOf(interfaces))));
    }
    return classFile.transformClass(model, transform);
  }

  private @Nullable Access accessOf(CodeElement element) {
    return switch (element) {
      case ArrayLoadInstruction unused ->
          new Access(List.of(CD_Object, CD_int), false, 2, null, false);
      case ArrayStoreInstruction store ->
          new Access(
              List.of(CD_Object, CD_int, store.typeKind().upperBound()), false, 2, null, true);
      case FieldInstruction instruction -> fieldAccess(instruction);
      case InvokeInstruction call when call.opcode() == Opcode.INVOKEVIRTUAL -> callAccess(call);
      default -> null;
    };
  }

  private @Nullable Access fieldAccess(FieldInstruction instruction) {
    String name = instruction.owner().asInternalName().replace('/', '.') + "." + instruction.name();
    ClassDesc value = instruction.typeSymbol();
    return switch (instruction.opcode()) {
      case GETFIELD -> new Access(List.of(CD_Object), false, 1, name, false);
      case PUTFIELD -> new Access(List.of(CD_Object, value), false, 1, name, true);
      case PUTSTATIC -> new Access(List.of(), false, 0, name, true);
      default -> {
        Field field = Location.field(name, loader);
        yield Modifier.isFinal(field.getModifiers())
            ? null
            : new Access(List.of(), false, 0, name, false);
      }
    };
  }

  private static @Nullable Access callAccess(InvokeInstruction call) {
    String owner = call.owner().asInternalName();
    String method = call.name().stringValue();
    boolean writes = !method.matches(READ);
    var operands = new ArrayList<>(call.typeSymbol().parameterList());
    operands.addFirst(CD_Object);
    if (owner.matches(ATOMIC)) {
      boolean isIndexed = owner.endsWith("Array") && operands.size() > 1;
      return new Access(operands, false, isIndexed ? 2 : 1, null, writes);
    } else if (!call.owner().matches(CD_VarHandle) || !method.matches("(get|set|compare|weak).*")) {
      return null;
    }
    int values = method.matches("(compare|weak).*") ? 2 : writes ? 1 : 0;
    int coordinates = operands.size() - 1 - values;
    boolean isOnHeap = coordinates < 2 || operands.get(1).isArray();
    return isOnHeap ? new Access(operands, true, coordinates, null, writes) : null;
  }

  /** Moves the operands to local variables, reports them, and puts them back. */
  private static void probe(CodeBuilder code, Access access, String user) {
    List<TypeKind> kinds = access.operands().stream().map(TypeKind::from).toList();
    int[] slots = kinds.stream().mapToInt(code::allocateLocal).toArray();
    for (int index = slots.length - 1; index >= 0; index--) {
      code.storeLocal(kinds.get(index), slots[index]);
    }
    int target = access.hasHandle() ? 1 : 0;
    var unusedTarget = access.coordinates() > 0 ? code.aload(slots[target]) : code.aconst_null();
    var unusedIndex = access.coordinates() > 1 ? code.iload(slots[target + 1]) : code.iconst_0();
    var unusedMember =
        access.hasHandle()
            ? code.aload(slots[0])
            : access.field() == null ? code.aconst_null() : code.loadConstant(access.field());
    code.loadConstant(user).loadConstant(access.writes() ? 1 : 0);
    code.invokestatic(RECORDER, "touch", TOUCH);
    for (int index = 0; index < slots.length; index++) {
      code.loadLocal(kinds.get(index), slots[index]);
    }
  }
}
