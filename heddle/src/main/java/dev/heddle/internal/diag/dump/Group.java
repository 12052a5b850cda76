package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.sched.observe.WaitReason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Threads with the same stack and the same activity. One thread fills it and then reads it. */
final class Group {
  /** What the members have in common. */
  record Key(Activity activity, boolean timed, boolean pinned, boolean platform, Stack stack) {
    static Key of(ThreadSample seen) {
      return new Key(
          seen.activity(), seen.timed(), seen.pinned(), !seen.thread().isVirtual(), seen.stack());
    }
  }

  /** How many members and awaited objects are named in JSON. */
  static final int EXAMPLES = 10;

  private static final int EXAMPLES_IN_TEXT = 3;
  private static final int EXAMPLES_WIDTH = 32;

  final Key key;
  final List<Thread> members = new ArrayList<>();

  /** The distinct objects that the members wait on. */
  private final Set<Object> awaited = Collections.newSetFromMap(new IdentityHashMap<>(2));

  /** The longest that a member is known to have been at this, or 0. */
  long longestNanos;

  /** How many members have not moved from a wait on channels that has no timeout. */
  int stuck;

  Group(Key key) {
    this.key = key;
  }

  void add(ThreadSample seen) {
    members.add(seen.thread());
    noteDuration(seen.timedWaitNanos());
    if (seen.blocker() instanceof WaitReason reason) {
      awaited.addAll(reason.awaited());
    } else if (seen.blocker() != null) {
      awaited.add(seen.blocker());
    }
  }

  /** Has the locks that the members wait for described as {@code graph} knows them. */
  void nameLocks(LockGraph graph) {
    List<AwaitedLock> locks =
        members.stream().map(graph::awaitedBy).filter(Objects::nonNull).toList();
    if (!locks.isEmpty() && (key.activity == Activity.LOCK || key.activity == Activity.PARKED)) {
      awaited.clear();
      awaited.addAll(locks);
    }
  }

  void noteDuration(long nanos) {
    longestNanos = Math.max(longestNanos, nanos);
  }

  boolean holdsWorkers() {
    return key.activity == Activity.RUNNING || key.activity == Activity.NATIVE_CALL || key.pinned;
  }

  int size() {
    return members.size();
  }

  int awaitedCount() {
    return awaited.size();
  }

  /** Describes some of the awaited objects, as text that is safe to print. */
  List<String> awaitedExamples(int most) {
    return awaited.stream().limit(most).map(this::describe).toList();
  }

  /** Names an awaited object without calling the program's code, which might block or fail. */
  private String describe(Object target) {
    if (target instanceof AwaitedLock lock) {
      return lock.toString();
    } else if (Activity.isSocket(target)
        || target.getClass().getPackageName().equals("dev.heddle")) {
      return Text.escape(target.toString());
    }
    return Text.withoutPackage(Objects.toIdentityString(target));
  }

  /** Prints two lines: what the members do, and who they are. */
  void printHeading(StringBuilder out) {
    out.append(Text.count(size(), key.platform ? "platform thread" : "goroutine"));
    out.append(": ").append(key.activity);
    out.append(key.timed && key.activity != Activity.TIMER ? " with a timeout" : "");
    out.append(key.pinned ? ", pinned" : "");
    if (longestNanos > 0) {
      out.append(size() == 1 ? ", for " : ", the longest for ");
      out.append(Text.time(longestNanos)).append(" or more");
    }
    out.append("\n    ")
        .append(
            abridge(members.stream().limit(EXAMPLES_IN_TEXT).map(Text::label).toList(), size()));
    if (!awaited.isEmpty()) {
      out.append(" on ").append(abridge(awaitedExamples(EXAMPLES_IN_TEXT), awaited.size()));
    }
    out.append('\n');
  }

  /** The first of {@code named}, as many more as fit a short line, and a count of the rest. */
  private static String abridge(List<String> named, int total) {
    var line = new StringBuilder(named.getFirst());
    int shown = 1;
    while (shown < named.size() && line.length() + named.get(shown).length() < EXAMPLES_WIDTH) {
      line.append(", ").append(named.get(shown++));
    }
    return line + (total > shown ? Text.format(" and %,d more", total - shown) : "");
  }
}
