package dev.heddle.internal.diag.dump;

import dev.heddle.internal.jdk.ThreadInspection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Threads of which each waits, with no timeout, for a lock that the next holds. */
public record Deadlock(List<Link> links) {
  /**
   * A graph is not read at one instant, so a cycle in it may never have existed. It counts only if
   * every link is found again this many times.
   */
  private static final int CONFIRMATIONS = 3;

  private static final long CONFIRMATION_NANOS = 20_000_000;

  /** One thread of the cycle. */
  record Link(Thread waiter, AwaitedLock lock, Thread holder) {
    boolean isIn(LockGraph graph) {
      AwaitedLock awaited = graph.awaitedBy(waiter);
      return awaited != null
          && awaited.identity.equals(lock.identity)
          && awaited.holders.contains(holder)
          && ThreadInspection.stateOf(waiter) != Thread.State.TIMED_WAITING;
    }

    Stack stack() {
      return Stack.of(waiter.getStackTrace());
    }
  }

  /** The threads that are in any deadlock of the process, each once. */
  public static List<Thread> findThreads() {
    var candidates = new ArrayList<Thread>();
    ThreadInspection.forEachThread(candidates::add);
    return findIn(new LockGraph(candidates)).stream()
        .flatMap(deadlock -> deadlock.threads().stream())
        .distinct()
        .toList();
  }

  /** The cycles in {@code graph} that last. Confirming any takes some tens of milliseconds. */
  static List<Deadlock> findIn(LockGraph graph) {
    var found = new ArrayList<Deadlock>();
    Set<Thread> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Thread waiter : graph.waiters()) {
      if (visited.add(waiter)) {
        search(graph, waiter, visited, found);
      }
    }
    for (int look = 0; look < CONFIRMATIONS && !found.isEmpty(); look++) {
      LockSupport.parkNanos(CONFIRMATION_NANOS);
      var later =
          new LockGraph(found.stream().flatMap(deadlock -> deadlock.threads().stream()).toList());
      found.removeIf(deadlock -> !deadlock.links.stream().allMatch(link -> link.isIn(later)));
    }
    return found;
  }

  /** A waiter on the path of a search, with the holders of its lock that remain to be followed. */
  private record Step(Thread waiter, AwaitedLock lock, Iterator<Thread> holders) {}

  /** Searches depth first without recursion, since a chain of waiters can be of any length. */
  private static void search(
      LockGraph graph, Thread start, Set<Thread> visited, List<Deadlock> found) {
    var path = new ArrayList<Step>();
    var positions = new IdentityHashMap<Thread, Integer>();
    extend(graph, start, path, positions);
    while (!path.isEmpty()) {
      Iterator<Thread> holders = path.getLast().holders;
      if (!holders.hasNext()) {
        positions.remove(path.removeLast().waiter);
        continue;
      }
      Thread holder = holders.next();
      Integer position = positions.get(holder);
      if (position != null) {
        found.add(cycleOf(path.subList(position, path.size())));
      } else if (visited.add(holder)) {
        extend(graph, holder, path, positions);
      }
    }
  }

  private static void extend(
      LockGraph graph, Thread thread, List<Step> path, Map<Thread, Integer> positions) {
    AwaitedLock lock = graph.awaitedBy(thread);
    if (lock != null) {
      positions.put(thread, path.size());
      path.add(new Step(thread, lock, lock.holders.iterator()));
    }
  }

  private static Deadlock cycleOf(List<Step> steps) {
    var links = new ArrayList<Link>();
    for (int index = 0; index < steps.size(); index++) {
      Step step = steps.get(index);
      links.add(new Link(step.waiter, step.lock, steps.get((index + 1) % steps.size()).waiter));
    }
    return new Deadlock(links);
  }

  List<Thread> threads() {
    return links.stream().map(Link::waiter).toList();
  }
}
