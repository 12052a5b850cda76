package dev.heddle.internal.diag.dump;

import dev.heddle.Go;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.Frames;
import dev.heddle.internal.jdk.JdkModules;
import java.util.List;

/** A thread's frames, innermost first. */
public record Stack(List<StackTraceElement> frames) {

  /** Leaves out a preemption check and what it called, so that the stack ends where that stood. */
  public static Stack of(StackTraceElement[] trace) {
    List<StackTraceElement> frames = List.of(trace);
    int start = 0;
    for (int index = 0; index < trace.length && isRuntime(trace[index]); index++) {
      start =
          trace[index].getClassName().equals(Bridge.NAME)
                  && trace[index].getMethodName().matches("check|look")
              ? index + 1
              : start;
    }
    return new Stack(frames.subList(start, trace.length));
  }

  /** Whether a frame belongs to the JDK or to Heddle, and so not to the program. */
  private static boolean isRuntime(StackTraceElement frame) {
    return JdkModules.include(frame.getModuleName()) || Frames.isHeddles(frame);
  }

  /** The position of the program's innermost frame; failing that of Heddle's API, or else 0. */
  private int blamedIndex() {
    int api = -1;
    for (int index = 0; index < frames.size(); index++) {
      StackTraceElement frame = frames.get(index);
      if (!isRuntime(frame)) {
        return index;
      } else if (api < 0
          && Frames.isApi(frame)
          && !frame.getClassName().equals(Go.class.getName())) {
        api = index;
      }
    }
    return Math.max(api, 0);
  }

  /** The method that answers for this stack: the program's innermost. It is not escaped. */
  public String blamedMethod() {
    return frames.isEmpty() ? "(not started)" : method(frames.get(blamedIndex()));
  }

  boolean shows(Frames.Sign sign) {
    return frames.stream().anyMatch(sign::isIn);
  }

  /** Each frame as in a stack trace, without loaders and modules. They are not escaped. */
  public List<String> lines() {
    return frames.stream().map(Stack::line).toList();
  }

  /** Prints every frame. */
  void printAll(StringBuilder out) {
    print(out, 0, frames.size());
  }

  /** Prints what the program called, and from there up to {@code most} frames of its own. */
  void printExcerpt(StringBuilder out, int most) {
    int blamed = blamedIndex();
    int end = frames.size();
    while (end > blamed && isRuntime(frames.get(end - 1))) {
      end--;
    }
    end = end == blamed ? frames.size() : end;
    print(out, Math.max(blamed - 1, 0), Math.min(end, blamed + most));
    if (end > blamed + most) {
      out.append("    ... ").append(end - blamed - most).append(" more\n");
    }
  }

  private void print(StringBuilder out, int from, int to) {
    for (StackTraceElement frame : frames.subList(from, to)) {
      out.append("    at ").append(Text.escape(line(frame))).append('\n');
    }
  }

  private static String method(StackTraceElement frame) {
    return frame.getClassName() + "." + frame.getMethodName();
  }

  private static String line(StackTraceElement frame) {
    String file = frame.getFileName() == null ? "Unknown Source" : frame.getFileName();
    String place = frame.getLineNumber() < 0 ? file : file + ":" + frame.getLineNumber();
    return method(frame) + "(" + (frame.isNativeMethod() ? "Native Method" : place) + ")";
  }
}
