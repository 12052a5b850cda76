package dev.heddle.internal.diag.dump;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sorts samples into groups, keeping one stack for each. */
final class Grouping {
  private final Map<Group.Key, Group> groups = new LinkedHashMap<>();

  Group add(ThreadSample seen) {
    Group group = groups.computeIfAbsent(Group.Key.of(seen), Group::new);
    group.add(seen);
    return group;
  }

  /** The groups, largest first. */
  List<Group> groups() {
    return groups.values().stream()
        .sorted(Comparator.comparingInt(Group::size).reversed())
        .toList();
  }
}
