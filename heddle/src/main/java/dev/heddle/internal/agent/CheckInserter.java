package dev.heddle.internal.agent;

import dev.heddle.internal.jdk.Bridge;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassElement;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.Instruction;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.constant.MethodTypeDesc;
import java.util.IdentityHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Inserts the checks into one class. A check is a constant and a call. */
final class CheckInserter implements ClassTransform {
  private static final MethodTypeDesc CHECK_TYPE = MethodTypeDesc.ofDescriptor("(I)V");

  /** Six bytes, and up to three of padding in a later switch. */
  private static final int CHECK_BYTES = 9;

  /** HotSpot does not compile a longer method. */
  private static final int LONGEST_COMPILED = 8_000;

  private final IdentityHashMap<MethodModel, MethodChecks> changes = new IdentityHashMap<>(4);

  private CheckInserter() {}

  /**
   * Returns the class with its checks, or null if it needs none.
   *
   * @param escalated the methods that get an entry check; in the JDK, the only ones that get any
   */
  static byte @Nullable [] insert(byte[] bytes, Set<String> escalated, boolean inJdk) {
    if (escalated.isEmpty() && !Loops.arePossibleIn(bytes)) {
      return null;
    }
    ClassModel model = Rewriting.FORMAT.parse(bytes);
    var inserter = new CheckInserter();
    for (MethodModel method : model.methods()) {
      CodeAttribute code = method.findAttribute(Attributes.code()).orElse(null);
      boolean atEntry = !escalated.isEmpty() && isEscalated(method, escalated);
      if (code != null
          && (atEntry || (!inJdk && Loops.arePossibleIn(code.codeArray())))
          && !method.methodName().equalsString("<clinit>")) { // There a thread is pinned.
        var checks = new MethodChecks(model, method, code, atEntry, inJdk);
        if (checks.count() > 0 && fits(code.codeLength(), checks.count())) {
          inserter.changes.put(method, checks);
        }
      }
    }
    return inserter.changes.isEmpty() ? null : Rewriting.FORMAT.transformClass(model, inserter);
  }

  private static boolean isEscalated(MethodModel method, Set<String> escalated) {
    String name = method.methodName().stringValue();
    return escalated.contains(name.startsWith(Sites.LAMBDAS) ? Sites.LAMBDAS : name);
  }

  /** Whether every jump stays within 16 bits, and a method that could be compiled still can. */
  private static boolean fits(int length, int checks) {
    int limit = length <= LONGEST_COMPILED ? LONGEST_COMPILED : Short.MAX_VALUE;
    return length + checks * CHECK_BYTES <= limit;
  }

  @Override
  public void accept(ClassBuilder builder, ClassElement element) {
    if (element instanceof MethodModel method && changes.containsKey(method)) {
      builder.transformMethod(method, MethodTransform.transformingCode(changes.get(method)));
    } else {
      builder.with(element);
    }
  }

  private static final class MethodChecks implements CodeTransform {
    private final String className;
    private final String method;
    private final CodeAttribute original;
    private final Loops loops;
    private final boolean atEntry;
    private final boolean inJdk;
    private int offset;

    MethodChecks(
        ClassModel owner, MethodModel method, CodeAttribute code, boolean atEntry, boolean inJdk) {
      this.className = owner.thisClass().asInternalName().replace('/', '.');
      this.method = method.methodName().stringValue();
      this.original = code;
      this.loops = new Loops(code);
      this.atEntry = atEntry;
      this.inJdk = inJdk;
    }

    int count() {
      return loops.backEdges.cardinality() + (atEntry ? 1 : 0);
    }

    @Override
    public void atStart(CodeBuilder code) {
      if (atEntry) {
        check(code, Sites.Kind.ENTRY);
      }
    }

    @Override
    public void accept(CodeBuilder code, CodeElement element) {
      if (element instanceof Instruction instruction) {
        if (loops.backEdges.get(offset)) {
          check(code, loops.counted.get(offset) ? Sites.Kind.COUNTED_LOOP : Sites.Kind.LOOP);
        }
        offset += instruction.sizeInBytes();
      }
      code.with(element);
    }

    @Override
    public void atEnd(CodeBuilder code) {
      Rewriting.keepFrames(original, code);
    }

    private void check(CodeBuilder code, Sites.Kind kind) {
      int site = Sites.of(className, method, kind);
      Sites.add(site);
      code.sipush(site).invokestatic(Bridge.CLASS, inJdk ? "checkInJdk" : "check", CHECK_TYPE);
    }
  }
}
