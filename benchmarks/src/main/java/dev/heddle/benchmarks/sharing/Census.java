package dev.heddle.benchmarks.sharing;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Sorts one window's accesses by cache line, and counts those that cores would contend for. A line
 * is <i>shared</i> if enough threads touched it and they held as many different processors, so that
 * neither a thread which changes processors nor a processor which changes threads makes it so.
 */
final class Census {
  /**
   * A kind of object with this many instances belongs to goroutines or sockets, and is left out.
   * Every workload has more goroutines, and far fewer workers. Arrays always count, since a queue
   * that is often resized has many.
   */
  static final int MANY = 1_000;

  /**
   * What is counted. A line's owner is the thread or the processor that touches it most. One visit
   * from outside makes all of an owner's accesses count, so the others' are also given apart.
   */
  enum Count {
    WRITES("writes to shared lines"),
    FOREIGN_WRITES("those writes, less the owner's"),
    READS("reads of lines that another thread writes"),
    FOREIGN_READS("those reads, less the owner's");

    final String title;

    Count(String title) {
      this.title = title;
    }
  }

  final Set<String> kindsLeftOut = new TreeSet<>();
  final long processors;
  private final int sharers;
  private final Map<Count, Map<String, Long>> byField = new EnumMap<>(Count.class);

  /** Takes the census of a scheduler with {@code procs} processors. */
  Census(List<Touch> touches, int procs) {
    sharers = Math.min(procs, 3);
    processors = holders(touches, Touch::processor);
    if (processors < sharers) {
      throw new IllegalStateException("only " + processors + " processors were seen at work");
    }
    var instances = new HashMap<String, Set<Object>>();
    for (Touch touch : touches) {
      instances
          .computeIfAbsent(
              Location.of(touch).kind(),
              unused -> Collections.newSetFromMap(new IdentityHashMap<>()))
          .add(objectOf(touch));
    }
    var objects = new IdentityHashMap<Object, List<Touch>>();
    for (Touch touch : touches) {
      String kind = Location.of(touch).kind();
      boolean isArray = objectOf(touch).getClass().isArray();
      if (!isArray && instances.getOrDefault(kind, Set.of()).size() >= MANY) {
        kindsLeftOut.add(kind);
      } else {
        objects.computeIfAbsent(objectOf(touch), unused -> new ArrayList<>()).add(touch);
      }
    }
    for (List<Touch> ofObject : objects.values()) {
      groups(ofObject, touch -> Location.of(touch).line(touch.index())).forEach(this::countLine);
    }
  }

  /** The static fields of a class are one object, for which its name stands. */
  private static Object objectOf(Touch touch) {
    return touch.target() == null ? Location.of(touch).kind().intern() : touch.target();
  }

  Map<String, Long> byField(Count count) {
    return byField.computeIfAbsent(count, unused -> new HashMap<>());
  }

  long total(Count count) {
    return byField(count).values().stream().mapToLong(Long::longValue).sum();
  }

  private void countLine(List<Touch> touches) {
    Set<Thread> writers =
        touches.stream().filter(Touch::writes).map(Touch::thread).collect(toSet());
    boolean isShared =
        Math.min(holders(touches, Touch::thread), holders(touches, Touch::processor)) >= sharers;
    var users = new ArrayList<>(groups(touches, Touch::thread));
    users.addAll(
        groups(touches, touch -> touch.processor() < 0 ? touch.thread() : touch.processor()));
    Set<Touch> ofOwner = Collections.newSetFromMap(new IdentityHashMap<>());
    ofOwner.addAll(Collections.max(users, Comparator.comparingLong(Census::times)));
    for (Touch touch : touches) {
      if (touch.writes() ? isShared : writers.size() > (writers.contains(touch.thread()) ? 1 : 0)) {
        add(touch.writes() ? Count.WRITES : Count.READS, touch);
        if (!ofOwner.contains(touch)) {
          add(touch.writes() ? Count.FOREIGN_WRITES : Count.FOREIGN_READS, touch);
        }
      }
    }
  }

  /** How many different values of {@code who} there are among touches made with a processor. */
  private static long holders(List<Touch> touches, Function<Touch, Object> who) {
    return touches.stream().filter(touch -> touch.processor() >= 0).map(who).distinct().count();
  }

  private static Collection<List<Touch>> groups(List<Touch> touches, Function<Touch, Object> key) {
    return touches.stream().collect(groupingBy(key)).values();
  }

  private static long times(List<Touch> touches) {
    return touches.stream().mapToLong(touch -> touch.tally().get()).sum();
  }

  private void add(Count count, Touch touch) {
    byField(count).merge(Location.of(touch).name(), touch.tally().get(), Long::sum);
  }
}
