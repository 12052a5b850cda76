package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A monitor or a {@code java.util.concurrent} lock that some thread waits for. */
final class AwaitedLock {
  /**
   * Its class and identity hash, which is all that the JVM tells of a platform thread's monitor.
   */
  final String identity;

  final boolean isMonitor;

  /** The threads that were found to hold it. Only readers are ever more than one. */
  final Set<Thread> holders = new LinkedHashSet<>();

  /** The monitor itself, if the JVM handed it out. */
  @Nullable Object monitor;

  AwaitedLock(String identity, boolean isMonitor) {
    this.identity = identity;
    this.isMonitor = isMonitor;
  }

  /** Text that is safe to print, such as {@code monitor Account@1b6d3586}. */
  String name() {
    return (isMonitor ? "monitor " : "") + Text.withoutPackage(identity);
  }

  @Override
  public String toString() {
    return holders.isEmpty()
        ? name()
        : name()
            + " held by "
            + holders.stream().map(Text::label).collect(Collectors.joining(" and "));
  }
}
