package dev.heddle.internal.agent.bytecode;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Inserts the checks into one class, by splicing its bytes. This runs for every class of a program,
 * mostly before the JIT compiler has caught up, and there a library's model of the class is too
 * slow: Spring Boot started 900 ms later with the JDK's ClassFile API, and 560 ms later with ASM.
 */
public final class CheckInserter {
  /** The names and descriptors of the bridge's methods, as {@link MethodChecks} numbers them. */
  private static final String[][] HOOKS = {
    {"check", "(I)V"},
    {"checksLeft", "(I)I"},
    {"look", "(I)V"},
    {"beginStrip", "(II)V"},
    {"endOfStrip", "(II)I"},
    {"copy", "(I)I"},
    {"copy", "(J)J"},
    {"copy", "(F)F"},
    {"copy", "(D)D"}
  };

  /** Room for the constants that name one of them. */
  private static final int HOOK_GROWTH = 80;

  private CheckInserter() {}

  /** Returns the class with its checks, or null if it needs none. */
  public static byte @Nullable [] insert(byte[] bytes) {
    var file = new ClassBytes(bytes);
    List<MethodChecks> changes = plan(file);
    if (changes.isEmpty()) {
      return null;
    }
    int growth = 0;
    int hooks = MethodChecks.COPY;
    for (int index = 0; index < changes.size(); index++) {
      growth += changes.get(index).mostGrowth();
      hooks = changes.get(index).carriedWords > 0 ? HOOKS.length : hooks;
    }
    var splice = new Splice(file, growth + hooks * HOOK_GROWTH);
    int firstConstant = splice.extendPool(hooks);
    for (int index = 0; index < hooks; index++) {
      splice.putHook(firstConstant, index, HOOKS[index][0], HOOKS[index][1]);
    }
    String className = file.name();
    for (int index = 0; index < changes.size(); index++) {
      changes.get(index).write(splice, className, firstConstant);
    }
    return splice.finish();
  }

  private static List<MethodChecks> plan(ClassBytes file) {
    var changes = new ArrayList<MethodChecks>();
    for (int method : file.methods()) {
      int name = method + 2;
      int attribute = file.codeOf(method);
      Code code = attribute < 0 ? null : new Code(file, attribute);
      // A class initialiser gets no checks, since other threads may be waiting for it.
      if (code == null || !code.mayLoop() || file.isText(name, "<clinit>")) {
        continue;
      }
      List<Loop> loops = code.loops();
      var checks = loops.isEmpty() ? null : MethodChecks.choose(file.text(name), code, loops);
      if (checks != null) {
        changes.add(checks);
      }
    }
    return changes;
  }
}
