package dev.heddle.internal.agent;

import dev.heddle.internal.agent.Sites.Kind;
import dev.heddle.internal.jdk.JdkModules;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The steps that make a computing goroutine reach a check, from the cheapest to the dearest:
 *
 * <ol>
 *   <li>Arm the loop and entry checks nearest the top of its stack.
 *   <li>Arm the counted loop in which it stays. That stops the loop's vectorisation.
 *   <li>Give entry checks to the methods in which it recurses.
 *   <li>Give entry checks to the lambda bodies that its stream may be calling.
 *   <li>Give checks to the methods of the JDK in which it stays.
 * </ol>
 *
 * The last three retransform a class. That comes last because it pauses the JVM, and because frames
 * of the class that are running keep their old code, interpreted. Used by the escalator alone.
 */
final class Remedies {
  private static final int SITES_A_STEP = 3;

  /** How often a method appears in a stack before that counts as recursion and not overloading. */
  private static final int RECURSION_DEPTH = 4;

  private final Instrumentation instrumentation;
  private final CheckTransformer transformer;

  /** What has been considered for retransformation, as class and method, allowed or not. */
  private final Set<String> considered = new HashSet<>();

  Remedies(Instrumentation instrumentation, CheckTransformer transformer) {
    this.instrumentation = instrumentation;
    this.transformer = transformer;
  }

  /** Takes one step, given two samples of a run; the earlier may be empty. Returns if it did. */
  boolean apply(StackTraceElement[] sample, StackTraceElement[] earlier) {
    List<StackTraceElement> stack = List.of(sample);
    if (stack.isEmpty() || isInitialisingAClass(stack)) {
      return false;
    }
    if (armNearest(stack)) {
      return true;
    }
    List<StackTraceElement> steady = stack.subList(steadyFrom(sample, earlier), sample.length);
    if (earlier.length == 0) {
      return false;
    }
    return (!steady.isEmpty() && arm(steady.getFirst(), Kind.COUNTED_LOOP))
        || escalate(recursiveMethods(stack))
        || escalate(lambdasOfStream(steady))
        || escalate(jdkMethods(stack, steady));
  }

  /** Such a thread is pinned, and slow only this once. */
  private static boolean isInitialisingAClass(List<StackTraceElement> stack) {
    for (StackTraceElement frame : stack) {
      if (frame.getMethodName().equals("<clinit>") || frame.getMethodName().equals("loadClass")) {
        return true;
      }
    }
    return false;
  }

  /** The index of the highest frame that both samples share, counting up from the bottom. */
  private static int steadyFrom(StackTraceElement[] sample, StackTraceElement[] earlier) {
    int shared = 0;
    while (shared < Math.min(sample.length, earlier.length)) {
      StackTraceElement now = sample[sample.length - 1 - shared];
      StackTraceElement then = earlier[earlier.length - 1 - shared];
      if (!key(now.getClassName(), now.getMethodName())
          .equals(key(then.getClassName(), then.getMethodName()))) {
        break;
      }
      shared++;
    }
    return sample.length - shared;
  }

  private static boolean armNearest(List<StackTraceElement> stack) {
    int armed = 0;
    for (int index = 0; index < stack.size() && armed < SITES_A_STEP; index++) {
      StackTraceElement frame = stack.get(index);
      armed += arm(frame, Kind.LOOP) ? 1 : 0;
      armed += arm(frame, Kind.ENTRY) ? 1 : 0;
      armed += Sites.arm(Sites.of(frame.getClassName(), Sites.LAMBDAS, Kind.ENTRY)) ? 1 : 0;
    }
    return armed > 0;
  }

  private static boolean arm(StackTraceElement frame, Kind kind) {
    return Sites.arm(Sites.of(frame.getClassName(), frame.getMethodName(), kind));
  }

  private record Method(String className, String name) {
    static Method of(StackTraceElement frame) {
      String name = frame.getMethodName();
      return new Method(
          frame.getClassName(), name.startsWith(Sites.LAMBDAS) ? Sites.LAMBDAS : name);
    }
  }

  private static String key(String className, String method) {
    return className + "." + method;
  }

  private static List<Method> recursiveMethods(List<StackTraceElement> stack) {
    var appearances = new HashMap<String, Integer>();
    var recursive = new ArrayList<Method>();
    for (StackTraceElement frame : stack) {
      String key = key(frame.getClassName(), frame.getMethodName());
      int count = appearances.getOrDefault(key, 0) + 1;
      appearances.put(key, count);
      if (count == RECURSION_DEPTH) {
        recursive.add(Method.of(frame));
      }
    }
    return recursive;
  }

  /** The lambda bodies of the classes that run the streams on the stack. */
  private static List<Method> lambdasOfStream(List<StackTraceElement> steady) {
    var lambdas = new ArrayList<Method>();
    boolean inStream = false;
    for (StackTraceElement frame : steady) {
      if (frame.getClassName().startsWith("java.util.stream.")) {
        inStream = true;
      } else if (inStream && !JdkCode.mayYield(frame.getClassName())) {
        inStream = false;
        lambdas.add(new Method(frame.getClassName(), Sites.LAMBDAS));
      }
    }
    return lambdas;
  }

  /** If one call into the JDK lasts: the method in which it stays, and those that this calls. */
  private static List<Method> jdkMethods(
      List<StackTraceElement> stack, List<StackTraceElement> steady) {
    var methods = new ArrayList<Method>();
    int highest = stack.size() - steady.size();
    for (int index = highest; index < stack.size() && isJdk(stack.get(index)); index++) {
      if (JdkCode.mayYield(stack.get(index).getClassName())) {
        for (StackTraceElement frame : stack.subList(0, Math.min(index + 3, stack.size()))) {
          if (!frame.isNativeMethod() && (isJdk(frame) || stack.indexOf(frame) < index)) {
            methods.add(Method.of(frame));
          }
        }
        break;
      }
    }
    return methods;
  }

  private static boolean isJdk(StackTraceElement frame) {
    return JdkModules.include(frame.getModuleName());
  }

  /** Retransforms the methods' classes with checks in them, and arms those. */
  private boolean escalate(List<Method> methods) {
    Map<String, Set<String>> byClass = new HashMap<>();
    for (Method method : methods) {
      if (considered.add(key(method.className(), method.name()))) {
        byClass.putIfAbsent(method.className(), new HashSet<>());
        byClass.get(method.className()).add(method.name());
      }
    }
    if (byClass.isEmpty() || !instrumentation.isRetransformClassesSupported()) {
      return false;
    }
    var classes = new ArrayList<Class<?>>();
    for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
      Set<String> names = byClass.get(loaded.getName());
      if (names != null
          && instrumentation.isModifiableClass(loaded)
          && transformer.escalate(loaded, names)) {
        classes.add(loaded);
      }
    }
    if (classes.isEmpty()) {
      return false;
    }
    JdkCode.prepare();
    try {
      instrumentation.retransformClasses(classes.toArray(new Class<?>[0]));
    } catch (UnmodifiableClassException | LinkageError | UnsupportedOperationException refused) {
      CheckTransformer.FAILED.addAndGet(classes.size());
    }
    for (Method method : methods) {
      Sites.arm(Sites.of(method.className(), method.name(), Kind.ENTRY));
      Sites.arm(Sites.of(method.className(), method.name(), Kind.LOOP));
    }
    return true;
  }
}
