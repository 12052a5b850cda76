package dev.heddle.internal.agent.patch;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassElement;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.MethodTransform;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Applies patches to classes of the JDK, all of a class's or none, and proves that it did. It stays
 * registered, so that the patches outlive another agent's retransformation.
 */
public final class Patcher implements ClassFileTransformer {
  /** Computing new stack map frames would have to load other classes. */
  private static final ClassFile FORMAT =
      ClassFile.of(
          ClassFile.StackMapsOption.DROP_STACK_MAPS,
          ClassFile.ShortJumpsOption.FAIL_ON_SHORT_JUMPS,
          ClassFile.DeadCodeOption.KEEP_DEAD_CODE);

  private final Instrumentation instrumentation;
  private final Map<String, ClassPatch> byClass = new ConcurrentHashMap<>();

  /** Registers with the JVM. */
  public Patcher(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
    instrumentation.addTransformer(this, instrumentation.isRetransformClassesSupported());
  }

  /** Patches a class now, without initialising it, or throws and leaves it as it was. */
  void apply(String className, Patch... patches)
      throws ClassNotFoundException, UnmodifiableClassException {
    var classPatch = new ClassPatch(List.of(patches));
    byClass.put(className.replace('.', '/'), classPatch);
    Class<?> target = Class.forName(className, false, null);
    if (!classPatch.attempted && instrumentation.isRetransformClassesSupported()) {
      instrumentation.retransformClasses(target);
    }
    if (classPatch.problem != null) {
      throw new IllegalStateException(className + " " + classPatch.problem);
    }
  }

  @Override
  public byte @Nullable [] transform(
      @Nullable ClassLoader loader,
      @Nullable String name,
      @Nullable Class<?> redefined,
      @Nullable ProtectionDomain domain,
      byte[] bytes) {
    ClassPatch classPatch = loader == null && name != null ? byClass.get(name) : null;
    return classPatch == null ? null : classPatch.applyTo(bytes);
  }

  /** The patches of one class, and how they fared. */
  static final class ClassPatch implements ClassTransform {
    private final List<Patch> patches;

    // Written by the thread that loads or retransforms the class.
    volatile boolean attempted;
    volatile @Nullable String problem =
        "was loaded earlier, and the manifest lacks Can-Retransform-Classes: true";

    ClassPatch(List<Patch> patches) {
      this.patches = patches;
    }

    byte @Nullable [] applyTo(byte[] bytes) {
      attempted = true;
      try {
        byte[] patched = FORMAT.transformClass(FORMAT.parse(bytes), this);
        for (Patch patch : patches) {
          if (!patch.matched) {
            problem = "has no " + patch.method + patch.type.descriptorString() + " as expected";
            return null;
          }
        }
        problem = null;
        return patched;
      } catch (RuntimeException failure) {
        problem = "could not be rewritten: " + failure;
        return null;
      }
    }

    @Override
    public void accept(ClassBuilder builder, ClassElement element) {
      if (element instanceof MethodModel method) {
        for (Patch patch : patches) {
          if (method.methodName().equalsString(patch.method)
              && method.methodType().isMethodType(patch.type)) {
            patch.original = method.code().orElse(null);
            builder.transformMethod(method, MethodTransform.transformingCode(patch));
            return;
          }
        }
      }
      builder.with(element);
    }
  }
}
