package dev.heddle.internal.agent.patch;

import dev.heddle.internal.agent.bytecode.PatchSplicer;
import dev.heddle.internal.jdk.Patch;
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
  private static final String NOT_SEEN =
      "was loaded earlier, and the manifest lacks Can-Retransform-Classes: true";

  private final Instrumentation instrumentation;
  private final Map<String, ClassPatch> byClass = new ConcurrentHashMap<>();

  /** Whether this is a transformer yet. Written by the thread that starts the agent. */
  private boolean registered;

  /**
   * Makes a patcher. It registers at its first patch, since that slows the loading of every class.
   */
  public Patcher(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
  }

  /**
   * Patches each class in turn, without initialising it. A class that cannot be patched stays as it
   * was, and unless the patches are {@code optional}, so do the later ones, and this throws.
   */
  void apply(List<Patch> patches, boolean optional) {
    if (!registered) {
      registered = true;
      instrumentation.addTransformer(this, instrumentation.isRetransformClassesSupported());
    }
    for (int from = 0, to = 0; from < patches.size(); from = to) {
      String owner = patches.get(from).owner();
      while (to < patches.size() && patches.get(to).owner().equals(owner)) {
        to++;
      }
      String problem = apply(owner, new ClassPatch(patches.subList(from, to)));
      if (problem != null) {
        byClass.remove(owner.replace('.', '/'));
        if (!optional) {
          throw new IllegalStateException(owner + " " + problem);
        }
      }
    }
  }

  private @Nullable String apply(String owner, ClassPatch classPatch) {
    byClass.put(owner.replace('.', '/'), classPatch);
    try {
      Class<?> target = Class.forName(owner, false, null);
      if (NOT_SEEN.equals(classPatch.problem) && instrumentation.isRetransformClassesSupported()) {
        instrumentation.retransformClasses(target);
      }
      return classPatch.problem;
    } catch (ClassNotFoundException
        | UnmodifiableClassException
        | RuntimeException
        | LinkageError
        | InternalError refused) {
      return "could not be changed: " + refused;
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
  private static final class ClassPatch {
    private final List<Patch> patches;

    /** Null once they apply. Written by the thread that loads or retransforms the class. */
    volatile @Nullable String problem = NOT_SEEN;

    ClassPatch(List<Patch> patches) {
      this.patches = patches;
    }

    byte @Nullable [] applyTo(byte[] bytes) {
      try {
        byte[] patched = PatchSplicer.apply(bytes, patches);
        problem = null;
        return patched;
      } catch (IllegalStateException unmatched) {
        problem = unmatched.getMessage();
      } catch (RuntimeException | LinkageError failure) {
        problem = "could not be rewritten: " + failure;
      }
      return null;
    }
  }
}
