package dev.heddle.internal.os;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.heddle.internal.jdk.LocklessFile;
import java.io.IOException;

/** The system's limits on this process's threads: see getrlimit(2), cgroups(7) and seccomp(2). */
public final class ThreadLimits {
  private static final long UNKNOWN = Integer.MAX_VALUE;

  private ThreadLimits() {}

  /** How many more threads could start now, as far as can be told. It takes no lock. */
  public static long spare() {
    long threads = numberAfter("Threads:", read("/proc/self/status"));
    long limit = numberAfter("Max processes", read("/proc/self/limits"));
    long spare = limit == UNKNOWN || threads == UNKNOWN ? limit : limit - threads;
    String groups = "\n" + read("/proc/self/cgroup");
    return Math.min(
        spare,
        Math.min(
            spareIn("/sys/fs/cgroup/pids", restOfLine(":pids:", groups)),
            spareIn("/sys/fs/cgroup", restOfLine("\n0::", groups))));
  }

  /** Whether the calling thread may be under a seccomp filter. What one allows cannot be read. */
  static boolean filtersSystemCalls() {
    return !restOfLine("Seccomp:", read("/proc/thread-self/status")).equals("0");
  }

  /** The least room in a control group and those above it. A container sees its own as the root. */
  private static long spareIn(String root, String group) {
    long limit = numberAfter("", read(root + group + "/pids.max"));
    long current = limit == UNKNOWN ? 0 : numberAfter("", read(root + group + "/pids.current"));
    long spare = limit - (current == UNKNOWN ? 0 : current);
    int parent = group.lastIndexOf('/');
    return parent < 0 ? spare : Math.min(spare, spareIn(root, group.substring(0, parent)));
  }

  private static String restOfLine(String label, String text) {
    int start = text.indexOf(label);
    int end = start < 0 ? -1 : text.indexOf('\n', start + label.length());
    return end < 0 ? "" : text.substring(start + label.length(), end).strip();
  }

  private static long numberAfter(String label, String text) {
    String word = restOfLine(label, text).split(" ", 2)[0];
    boolean isNumber = !word.isEmpty() && word.length() < 10 && Character.isDigit(word.charAt(0));
    return isNumber ? Long.parseLong(word) : UNKNOWN;
  }

  private static String read(String path) {
    var bytes = new byte[4096];
    try {
      return new String(bytes, 0, Math.max(LocklessFile.read(path, bytes), 0), US_ASCII);
    } catch (IOException absent) {
      return "";
    }
  }
}
