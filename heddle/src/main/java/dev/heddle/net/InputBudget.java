package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Shares out the memory in which connections buffer input.
 *
 * <p>A connection with more than a little input has a {@link Share}, which is <i>settled</i>,
 * <i>waiting</i> to grow, <i>overdrawn</i> or <i>evicted</i>. Shares grow, in the order in which
 * they asked, while they fill no more than half of the limit. The other half is for what
 * connections have read before they ask. Frames that each hold a piece and wait for the rest would
 * wait for ever, so one share at a time is overdrawn: it is not counted, and grows as far as its
 * frame needs.
 *
 * <p>A share whose peer has stalled is evicted, but only when another needs its room. It stops
 * counting at once, and its connection's reads fail from then on.
 *
 * <p>Only goroutines and the program's own threads take the monitor, and none waits under it.
 */
final class InputBudget {
  /** How long a share waits while no share grows. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** A waiting share checks this often for a closed connection, and for stalled peers. */
  private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  /** A peer that makes no progress for this long has stalled. */
  private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Progress is moving this fraction of the share, so a byte now and then holds no room. */
  private static final int PROGRESS_FRACTION = 64;

  private final long limit;

  /** The setting from which the limit comes, for messages. */
  private final long maxTotalBuffered;

  // Guarded by the monitor. The holders are the settled and overdrawn shares, by last progress.
  private final LinkedHashSet<Share> holders = new LinkedHashSet<>();
  private final LinkedHashSet<Share> waiting = new LinkedHashSet<>();
  private @Nullable Share overdrawn;
  private long counted;
  private long lastGrantAt;
  private long nextSearchAt;

  InputBudget(long limit, long maxTotalBuffered) {
    this.limit = limit;
    this.maxTotalBuffered = maxTotalBuffered;
  }

  /** Whether room is short, so that a connection should hold no more than it must. */
  synchronized boolean isTight() {
    return counted > limit / 2;
  }

  /** Evicts the stalled shares whose room the waiting ones need, and returns them. */
  private synchronized List<Share> evictStalled() {
    long now = Clock.now();
    if (now < nextSearchAt || waiting.isEmpty()) {
      return List.of();
    }
    nextSearchAt = now + CHECK_NANOS / 2;
    var stalled = new ArrayList<>(holders);
    stalled.removeIf(share -> !share.checkStalled(now));
    stalled.sort(Comparator.comparingLong((Share share) -> share.bytes).reversed());
    long reclaimable = 0;
    for (Share share : stalled) {
      reclaimable += share == overdrawn ? 0 : share.bytes;
    }
    boolean helps = counted - reclaimable + waiting.getFirst().missing <= limit / 2;
    long missing = 0;
    for (Share share : waiting) {
      missing += share.missing;
    }
    var evicted = new ArrayList<Share>(stalled.size());
    for (Share share : stalled) {
      if (share == overdrawn || (helps && counted + missing > limit / 2)) {
        evicted.add(share);
        share.evict();
      }
    }
    return evicted;
  }

  /**
   * Evicts the share whose peer has been silent for longest, and returns it. A large frame that is
   * still moving is spared, or else a crowd of newcomers would let none finish.
   */
  private @Nullable Share evictQuietest(Share newcomer) {
    long now = Clock.now();
    var moving = new ArrayList<Share>();
    Share quietest = null;
    for (Share share : holders) {
      if (share.hasProgressed()) {
        moving.add(share);
      } else if (share != newcomer
          && share != overdrawn
          && share.conn.socket.isWaitingForPeer()
          && (!share.isLarge || now - share.progressAt > STALL_NANOS)) {
        quietest = share;
        break;
      }
    }
    moving.forEach(Share::noteProgress);
    if (quietest != null) {
      quietest.evict();
    }
    return quietest;
  }

  private void wakeFirst() {
    if (!waiting.isEmpty()) {
      LockSupport.unpark(waiting.getFirst().waiter);
    }
  }

  /** One connection's input. The holder of its reading lane calls the methods. */
  final class Share {
    private final ConnReader conn;

    // Guarded by the budget's monitor.
    private long bytes;
    private long missing;
    private @Nullable Thread waiter;
    private long progressAt = Clock.now();
    private int movedAtProgress;
    private boolean isLarge;
    private boolean seemedStalled;

    /** Set under the monitor by whoever needs the room, and never cleared. */
    private volatile boolean evicted;

    /** When the share last grew. Written by the holder of the reading lane. */
    private volatile long grownAt = progressAt;

    Share(ConnReader conn) {
      this.conn = conn;
      movedAtProgress = conn.socket.bytesMoved;
    }

    /**
     * Records that the connection holds {@code held} bytes.
     *
     * @param large whether its frame has outgrown a standard array
     * @throws OverloadException if that is more than before, and no room can be made for it
     */
    void settle(int held, boolean large) throws OverloadException {
      for (Share victim; (victim = settleOrEvict(held, large)) != null; ) {
        victim.endWait();
      }
    }

    /** Returns null once it has settled, or else a share that it has evicted to make room. */
    private @Nullable Share settleOrEvict(int held, boolean large) throws OverloadException {
      synchronized (InputBudget.this) {
        if (evicted) {
          return null;
        }
        if (held > bytes && overdrawn != this && counted + held - bytes > limit) {
          Share victim = evictQuietest(this);
          if (victim == null) {
            throw refusal("is reached");
          }
          return victim;
        }
        if (bytes == 0 || hasProgressed()) {
          noteProgress();
        }
        resize(held, large);
        return null;
      }
    }

    /** Gives back all the room. Returns false if the share has been evicted. */
    boolean release() {
      synchronized (InputBudget.this) {
        holders.remove(this);
        resize(0, false);
        return !evicted;
      }
    }

    boolean isEvicted() {
      return evicted;
    }

    /** Whether the frame for which the share grew was read so long ago that it may be gone. */
    boolean isStale() {
      return Clock.now() - grownAt > PATIENCE_NANOS;
    }

    /**
     * Waits until the connection may hold {@code wanted} bytes, or {@code check} throws.
     *
     * @throws OverloadException if no share grows for a long time
     */
    void grow(int wanted, Endpoint.Action check) throws IOException {
      long began = Clock.now();
      try {
        while (!tryGrow(wanted, began)) {
          check.run();
          evictStalled().forEach(Share::endWait);
          LockSupport.parkNanos(InputBudget.this, CHECK_NANOS);
        }
      } finally {
        synchronized (InputBudget.this) {
          waiter = null;
          waiting.remove(this);
          wakeFirst();
          if (!evicted) {
            noteProgress(); // The time in the queue was not the peer's doing.
          }
        }
      }
    }

    private boolean tryGrow(int wanted, long began) throws OverloadException {
      synchronized (InputBudget.this) {
        if (evicted) {
          throw eviction();
        }
        long now = Clock.now();
        missing = wanted - bytes;
        boolean first = waiting.isEmpty() || waiting.getFirst() == this;
        boolean fits = counted + missing <= limit / 2;
        if (first && !fits && overdrawn == null) {
          overdrawn = this;
          counted -= bytes;
        }
        if (overdrawn == this || (first && fits)) {
          resize(wanted, true);
          lastGrantAt = now;
          grownAt = now;
          return true;
        }
        if (now - Math.max(began, lastGrantAt) > PATIENCE_NANOS) {
          throw refusal("is reached, and no room has come free");
        }
        waiter = Thread.currentThread();
        waiting.add(this);
        holders.remove(this);
        return false;
      }
    }

    private void resize(long size, boolean large) {
      boolean freesRoom = size < bytes;
      if (overdrawn != this) {
        counted += size - bytes;
      } else if (!large) {
        overdrawn = null;
        counted += size;
        freesRoom = true;
      }
      bytes = size;
      isLarge = large;
      if (freesRoom) {
        wakeFirst();
      }
    }

    private boolean hasProgressed() {
      int moved = conn.socket.bytesMoved - movedAtProgress;
      return moved >= Math.max(bytes / PROGRESS_FRACTION, ByteQueue.FEW);
    }

    private void noteProgress() {
      progressAt = Clock.now();
      movedAtProgress = conn.socket.bytesMoved;
      seemedStalled = false;
      holders.addLast(this);
    }

    /**
     * Whether the peer has stalled. That takes two checks, since after a pause of the JVM the first
     * may come before the poller has reported what arrived meanwhile.
     */
    private boolean checkStalled(long now) {
      Socket socket = conn.socket;
      boolean waits = socket.isWaitingForPeer();
      if (hasProgressed() || (!waits && !socket.reading.held)) {
        noteProgress(); // Time that the handler spends on the frame is not the peer's doing.
        return false;
      }
      socket.retryWrite();
      boolean before = seemedStalled;
      seemedStalled = waits && now - progressAt > STALL_NANOS;
      return before && seemedStalled;
    }

    private void evict() {
      evicted = true;
      release();
    }

    /** Ends an evicted connection's wait for its peer. The caller does not hold the monitor. */
    private void endWait() {
      // A reader fails by itself, and so can tell its peer why. A write cannot be left half done.
      if (!conn.socket.reading.signal(true)) {
        conn.abort(eviction());
      }
    }

    /** What an evicted connection fails with. */
    OverloadException eviction() {
      return refusal("is reached, and this peer has stalled on room that others need");
    }

    private OverloadException refusal(String state) {
      return new OverloadException(
          "read " + conn + ": the server's maxTotalBuffered, " + maxTotalBuffered + ", " + state);
    }
  }

  @Override
  public String toString() {
    return "room under the server's maxTotalBuffered";
  }
}
