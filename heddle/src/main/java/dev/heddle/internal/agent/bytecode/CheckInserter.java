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
  /** Room for the constants that name the bridge's five methods. */
  private static final int POOL_GROWTH = 384;

  private CheckInserter() {}

  /** Returns the class with its checks, or null if it needs none. */
  public static byte @Nullable [] insert(byte[] bytes) {
    var file = new ClassBytes(bytes);
    List<MethodChecks> changes = plan(file);
    if (changes.isEmpty()) {
      return null;
    }
    int growth = POOL_GROWTH;
    for (int index = 0; index < changes.size(); index++) {
      growth += changes.get(index).mostGrowth();
    }
    var splice = new Splice(file, growth);
    int firstConstant = splice.extendPool(5);
    splice.putHook(firstConstant, MethodChecks.CHECK, "check", "(I)V");
    splice.putHook(firstConstant, MethodChecks.IS_DUE, "isDue", "(I)Z");
    splice.putHook(firstConstant, MethodChecks.LOOK, "look", "(I)V");
    splice.putHook(firstConstant, MethodChecks.BEGIN_STRIP, "beginStrip", "(II)V");
    splice.putHook(firstConstant, MethodChecks.END_OF_STRIP, "endOfStrip", "(II)I");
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
      var loops = new Loops(code);
      if (!loops.backEdges.isEmpty()) {
        var checks = new MethodChecks(file.text(name), code, loops);
        if (checks.fit()) {
          changes.add(checks);
        }
      }
    }
    return changes;
  }
}
