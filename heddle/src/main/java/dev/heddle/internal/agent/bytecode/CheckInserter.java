package dev.heddle.internal.agent.bytecode;

import dev.heddle.internal.jdk.Bridge;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Inserts the checks into one class, by splicing its bytes. This runs for every class of a program,
 * mostly before the JIT compiler has caught up, and there a library's model of the class is too
 * slow: Spring Boot started 900 ms later with the JDK's ClassFile API, and 560 ms later with ASM.
 */
public final class CheckInserter {
  /** Room for the six constants that name the bridge's method. */
  private static final int POOL_GROWTH = 64;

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
      growth += changes.get(index).count() * MethodChecks.MOST_GROWTH;
    }
    var splice = new Splice(file, growth);
    int callee = extendPool(file, splice);
    String className = file.name();
    for (int index = 0; index < changes.size(); index++) {
      changes.get(index).write(splice, className, callee);
    }
    return splice.finish();
  }

  private static List<MethodChecks> plan(ClassBytes file) {
    var changes = new ArrayList<MethodChecks>();
    int methods = file.methods();
    int method = methods + 2;
    for (int left = file.unsigned16(methods); left > 0; left--, method = file.afterMember(method)) {
      int name = method + 2;
      int attribute = file.codeOf(method);
      if (attribute < 0 || file.isText(name, "<clinit>")) {
        continue; // Other threads may be waiting for a class initialiser.
      }
      var code = new Code(file, attribute);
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

  /** Copies the constants and adds a reference to the bridge's method. Returns its index. */
  private static int extendPool(ClassBytes file, Splice splice) {
    splice.copyUpTo(ClassBytes.POOL);
    int first = splice.take16();
    splice.put16(first + 6);
    splice.copyUpTo(file.poolEnd);
    putText(splice, Bridge.INTERNAL_NAME);
    putText(splice, "check");
    putText(splice, "(II)V");
    splice.put8(ClassBytes.CLASS);
    splice.put16(first);
    splice.put8(ClassBytes.NAME_AND_TYPE);
    splice.put16(first + 1);
    splice.put16(first + 2);
    splice.put8(ClassBytes.METHOD);
    splice.put16(first + 3);
    splice.put16(first + 4);
    return first + 5;
  }

  private static void putText(Splice splice, String ascii) {
    splice.put8(ClassBytes.TEXT);
    splice.put16(ascii.length());
    for (int index = 0; index < ascii.length(); index++) {
      splice.put8(ascii.charAt(index));
    }
  }
}
