package dev.heddle;

import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The names that a program gives its schedulers. Diagnostics and metrics tell schedulers apart by
 * name, so no two open ones have the same.
 */
final class SchedulerNames {
  /** Added to by {@link #reserve} and removed from by {@link #release}, on any thread. */
  private static final Set<String> IN_USE = ConcurrentHashMap.newKeySet();

  private SchedulerNames() {}

  /** Returns a name that a program may choose, and throws for any other. */
  static String checked(String name) {
    if (!Objects.requireNonNull(name, "the name is null").matches("[\\p{L}\\p{N}._-]{1,64}")) {
      throw new IllegalArgumentException(
          "a scheduler's name must be 1 to 64 letters, digits, '.', '_' or '-', not \""
              + name
              + "\"");
    }
    if (name.matches("heddle\\d*")) {
      throw new IllegalArgumentException(
          "the name " + name + " is kept for the global scheduler and those that have no name");
    }
    return name;
  }

  /** Takes a name until {@link #release}, or throws. */
  static void reserve(String name) {
    if (!IN_USE.add(name)) {
      throw new IllegalStateException(
          "a scheduler named " + name + " is open; close it first, or choose another name");
    }
  }

  static void release(String name) {
    IN_USE.remove(name);
  }
}
