package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.ThreadInspection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The goroutines that were started after this object was made. */
public final class NewGoroutines {
  private static final int MOST_GROUPS = 20;
  private static final int FRAMES = 30;

  private final Set<Long> before =
      ThreadInspection.allThreads().stream().map(Thread::threadId).collect(Collectors.toSet());

  /** Whether {@code thread} is one of them. */
  public boolean include(Thread thread) {
    return !before.contains(thread.threadId()) && ThreadSample.isGoroutine(thread);
  }

  /** Whether any of them is still alive, apart from the caller. */
  public boolean anySurvive() {
    return survivors().findAny().isPresent();
  }

  private Stream<ThreadSample> survivors() {
    return ThreadInspection.allThreads().stream()
        .filter(thread -> include(thread) && thread != Thread.currentThread())
        .flatMap(thread -> Stream.ofNullable(ThreadSample.of(thread)))
        .filter(seen -> !seen.belongsToRuntime());
  }

  /** The stacks of those that are still alive, apart from the caller, or null if there are none. */
  public @Nullable String describeSurvivors() {
    var grouping = new Grouping();
    survivors().forEach(grouping::add);
    List<Group> leaked = grouping.groups();
    var locks = new LockGraph(ThreadInspection.allThreads());
    leaked.forEach(group -> group.nameLocks(locks));
    return leaked.isEmpty() ? null : describe(leaked);
  }

  private static String describe(List<Group> leaked) {
    var out =
        new StringBuilder(Text.count(leaked.stream().mapToLong(Group::size).sum(), "goroutine"));
    out.append(" left behind\n");
    for (Group group : leaked.subList(0, Math.min(leaked.size(), MOST_GROUPS))) {
      group.printHeading(out);
      group.key.stack().printExcerpt(out, FRAMES);
    }
    if (leaked.size() > MOST_GROUPS) {
      out.append("... and ").append(Text.count(leaked.size() - MOST_GROUPS, "more group"));
    }
    return out.toString();
  }
}
