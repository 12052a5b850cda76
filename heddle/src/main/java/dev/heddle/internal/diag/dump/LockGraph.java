package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.HeldLocks;
import dev.heddle.internal.jdk.JdkModules;
import dev.heddle.internal.jdk.LockQueues;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.jdk.ThreadInspection;
import dev.heddle.internal.jdk.ThreadMonitors;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.sched.observe.Carrier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Which threads wait for which locks, and who holds those. The threads are read one after another
 * while they run, so the parts need not have been true at the same time. One thread uses it.
 *
 * <p>A new graph knows the holders of monitors only where they wait for a lock themselves, which is
 * enough to find cycles. {@link #findMonitorHolders} looks for the others.
 */
final class LockGraph {
  private static final boolean HAS_MANAGEMENT = JdkModules.has("java.management");

  private final Collection<Thread> threads;
  private final IdentityHashMap<Thread, AwaitedLock> waits = new IdentityHashMap<>();
  private final IdentityHashMap<Object, AwaitedLock> synchronizers = new IdentityHashMap<>();
  private final IdentityHashMap<Object, Writers> queuedWriters = new IdentityHashMap<>();
  private final Map<String, AwaitedLock> monitors = new HashMap<>();

  /**
   * The holder of each monitor that has been seen held, awaited or not, by the monitor's identity.
   */
  private final Map<String, Thread> monitorHolders = new HashMap<>();

  /** Filled on first use, since most processes have no thread that waits for a lock. */
  private final Map<Long, Thread> threadsById = new HashMap<>();

  /** The threads that are blocked on a monitor which could not be identified. */
  private final List<Thread> unidentified = new ArrayList<>();

  /** Looks at {@code threads}, and finds no holder of a monitor outside them. */
  LockGraph(Collection<Thread> threads) {
    this.threads = threads;
    var waiters = new ArrayList<Thread>();
    var blocked = new ArrayList<Thread>();
    for (Thread thread : threads) {
      if (thread instanceof RuntimeThread || ThreadMonitors.isJdkCarrier(thread)) {
        continue;
      }
      Thread.State state = ThreadInspection.stateOf(thread);
      if (state == Thread.State.BLOCKED) {
        blocked.add(thread);
      } else if (state != Thread.State.RUNNABLE && addWaitIfQueued(thread)) {
        waiters.add(thread);
      }
    }
    if (!blocked.isEmpty()) {
      waiters.addAll(blocked);
      readPlatformMonitors(waiters);
      for (Thread waiter : waiters) {
        if (waiter.isVirtual() || !HAS_MANAGEMENT || !waits.containsKey(waiter)) {
          readMonitors(waiter);
        }
      }
      linkMonitors();
    }
  }

  /** The lock that {@code thread} waits for, if it does and the lock could be identified. */
  @Nullable AwaitedLock awaitedBy(Thread thread) {
    return waits.get(thread);
  }

  /** The threads for which {@link #awaitedBy} has an answer, oldest first. */
  List<Thread> waiters() {
    return waits.keySet().stream().sorted(Comparator.comparingLong(Thread::threadId)).toList();
  }

  /** A sentence about the waits that this JVM keeps from the graph, or null if there are none. */
  @Nullable String blindSpot() {
    unidentified.removeIf(thread -> !isBlockedInPlace(thread));
    if (unidentified.isEmpty()) {
      return null;
    }
    String reason;
    if (!unidentified.getFirst().isVirtual()) {
      reason = "the monitors of a platform thread could not be read";
    } else if (Release.CURRENT.monitorsPin()) {
      reason = "JDK 21 does not name the monitor that a virtual thread waits for";
    } else {
      reason = "this JDK cannot safely name the monitor that a pinned virtual thread waits for";
    }
    return Text.format(
        "The search for deadlocks leaves out %s: %s.",
        Text.count(unidentified.size(), "blocked thread"), reason);
  }

  /**
   * A thread that a condition has signalled stays parked on the condition while it waits for the
   * lock. A reader waits for other readers only if a writer that will not give up is in between.
   */
  private boolean addWaitIfQueued(Thread thread) {
    Object blocker = LockSupport.getBlocker(thread);
    AbstractOwnableSynchronizer lock =
        blocker instanceof AbstractOwnableSynchronizer awaited
            ? awaited
            : LockQueues.lockOfCondition(blocker);
    if (lock == null) {
      return false;
    }
    Writers writers = queuedWriters.computeIfAbsent(lock, unused -> Writers.of(lock));
    boolean waitsForHolders =
        writers.threads.contains(thread)
            || (blocker == lock && (writers.oneStays || ThreadInspection.ownerOf(lock) != null));
    if (waitsForHolders) {
      addWait(thread, lock);
    }
    return waitsForHolders;
  }

  /** The threads that wait to own one lock alone, and whether one does so with no timeout. */
  private record Writers(Set<Thread> threads, boolean oneStays) {
    static Writers of(AbstractOwnableSynchronizer lock) {
      Set<Thread> threads = Set.copyOf(LockQueues.exclusiveWaiters(lock));
      return new Writers(
          threads,
          threads.stream().map(ThreadInspection::stateOf).anyMatch(Thread.State.WAITING::equals));
    }
  }

  private void addWait(Thread waiter, AbstractOwnableSynchronizer synchronizer) {
    AwaitedLock lock = synchronizers.get(synchronizer);
    if (lock == null) {
      lock = new AwaitedLock(Objects.toIdentityString(synchronizer), false);
      synchronizers.put(synchronizer, lock);
      Thread owner = ThreadInspection.ownerOf(synchronizer);
      var ids = new HashSet<Long>();
      if (owner == null) {
        HeldLocks.addHolders(synchronizer, ids);
      } else {
        lock.holders.add(owner); // It may have ended without unlocking, and so be in no list.
      }
      ids.stream().map(this::threadWithId).filter(Objects::nonNull).forEach(lock.holders::add);
    }
    waits.put(waiter, lock);
  }

  private AwaitedLock addWait(Thread waiter, String monitor) {
    AwaitedLock lock =
        monitors.computeIfAbsent(monitor, identity -> new AwaitedLock(identity, true));
    waits.put(waiter, lock);
    return lock;
  }

  private @Nullable Thread threadWithId(long id) {
    if (threadsById.isEmpty()) {
      threads.forEach(thread -> threadsById.put(thread.threadId(), thread));
    }
    return threadsById.get(id);
  }

  /** Returns null if the monitors could not be read. */
  private @Nullable ThreadMonitors readMonitors(Thread thread) {
    ThreadMonitors seen =
        thread.isVirtual() ? ThreadMonitors.ofVirtual(thread) : MonitorProbes.read(thread);
    if (seen != null) {
      seen.held().forEach(monitor -> monitorHolders.put(Objects.toIdentityString(monitor), thread));
      Object awaited = seen.awaited();
      if (awaited != null) {
        addWait(thread, Objects.toIdentityString(awaited)).monitor = awaited;
      }
    } else if (isBlockedInPlace(thread)) {
      unidentified.add(thread);
    }
    return seen;
  }

  /** A virtual thread that is blocked and unmounted was only missed while it switched. */
  private static boolean isBlockedInPlace(Thread thread) {
    return ThreadInspection.stateOf(thread) == Thread.State.BLOCKED
        && (!thread.isVirtual() || ThreadInspection.carrierOf(thread) != null);
  }

  private void readPlatformMonitors(Collection<Thread> candidates) {
    List<Thread> platform =
        candidates.stream()
            .filter(thread -> !thread.isVirtual() && !(thread instanceof Carrier))
            .toList();
    if (platform.isEmpty() || !HAS_MANAGEMENT) {
      return;
    }
    var mounted = new HashMap<Long, Mount>();
    for (Thread thread : threads) {
      Thread carrier = ThreadInspection.carrierOf(thread);
      if (carrier != null) {
        mounted.put(carrier.threadId(), new Mount(thread, carrier));
      }
    }
    for (PlatformMonitors seen : PlatformMonitors.of(platform)) {
      seen.held().forEach(monitor -> monitorHolders.put(monitor, seen.thread()));
      String awaited = seen.awaited();
      if (awaited != null) {
        addWait(seen.thread(), awaited);
        Mount mount = mounted.get(seen.holderId());
        Thread holder = mount != null ? mount.threadIfStillThere() : threadWithId(seen.holderId());
        if (holder != null && !(holder instanceof Carrier)) {
          monitorHolders.put(awaited, holder);
        }
      }
    }
  }

  /** The JVM names the carrier as the holder of what a mounted virtual thread holds. */
  private record Mount(Thread virtual, Thread carrier) {
    @Nullable Thread threadIfStillThere() {
      return ThreadInspection.carrierOf(virtual) == carrier ? virtual : null;
    }
  }

  /** Gives each awaited monitor its holder, and returns those whose holder is still unknown. */
  private List<AwaitedLock> linkMonitors() {
    var unknown = new ArrayList<AwaitedLock>();
    for (AwaitedLock lock : monitors.values()) {
      Thread holder = monitorHolders.get(lock.identity);
      if (holder == null) {
        unknown.add(lock);
      } else if (lock.holders.isEmpty()) {
        lock.holders.add(holder);
      }
    }
    return unknown;
  }

  /**
   * Looks for the holders of awaited monitors among the threads that wait for no lock.
   *
   * @param groups every virtual thread, with those that have the same stack in one list
   */
  void findMonitorHolders(List<List<Thread>> groups) {
    if (!linkMonitors().isEmpty()) {
      readPlatformMonitors(threads);
    }
    if (!linkMonitors().isEmpty()) {
      groups.forEach(this::readUnlessFreeOfMonitors);
    }
    List<Thread> probes = MonitorProbes.blockOn(linkMonitors());
    readPlatformMonitors(probes);
    linkMonitors();
  }

  /** If one thread holds no monitor, then neither do the others with its stack. */
  private void readUnlessFreeOfMonitors(List<Thread> alike) {
    for (Thread thread : alike) {
      ThreadMonitors seen =
          waits.containsKey(thread) || ThreadInspection.stateOf(thread) == Thread.State.BLOCKED
              ? null
              : readMonitors(thread);
      if (seen != null && seen.held().isEmpty()) {
        return;
      }
    }
  }
}
