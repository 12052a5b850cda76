package dev.heddle.net;

import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The memory that connections may buffer between them: half for input, and half for offered output.
 *
 * <p>A connection with more than a little input has a {@link Share}, which is <i>settled</i>,
 * <i>waiting</i> to grow, or <i>overdrawn</i>. Shares grow, in the order in which they asked, while
 * they fill no more than half of the input's part. The other half is for what connections have read
 * before they ask. Frames that each hold a piece and wait for the rest would wait for ever, so one
 * share at a time is overdrawn: it is not counted, and grows as far as its frame needs.
 *
 * <p>Only goroutines and the program's own threads take the monitor, and none waits under it.
 */
final class BufferBudget {
  static final long SMALLEST = 1 << 20;

  /** Servers that set no limit share this one, as they share the heap. */
  static final BufferBudget DEFAULT = new BufferBudget(Runtime.getRuntime().maxMemory() / 3);

  /** How long a share waits while none grows, which suggests that the holders have stalled. */
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** A waiting share looks this often at whether its connection has been closed. */
  private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final long total;
  private final long part;

  /** The size of the arrays that hold offered output. Changed atomically by each outbox. */
  private final AtomicLong output = new AtomicLong();

  // Guarded by the monitor.
  private final LinkedHashSet<Share> waiting = new LinkedHashSet<>();
  private @Nullable Share overdrawn;
  private long input;
  private long lastGrantAt;

  BufferBudget(long total) {
    this.total = total;
    part = total / 2;
  }

  /** Whether {@code bytes} more of output may be queued. One frame alone may be of any size. */
  boolean admitsOutput(int bytes) {
    long used = output.get();
    return used == 0 || used + bytes <= part;
  }

  void addOutput(long change) {
    output.addAndGet(change);
  }

  /** Whether input is short of room, so that a connection should hold no more than it must. */
  synchronized boolean isTight() {
    return input > part / 2;
  }

  /** One connection's input. The holder of its reading lane calls the methods. */
  final class Share {
    // Guarded by the budget's monitor.
    private long bytes;
    private @Nullable Thread waiter;

    /** When the share last grew. Written by the holder of the reading lane. */
    private volatile long grownAt = Clock.now();

    /**
     * Records that the connection holds {@code held} bytes.
     *
     * @throws OverloadException if that is more than before, and there is no room for it
     */
    void settle(int held, ConnReader conn) throws OverloadException {
      synchronized (BufferBudget.this) {
        if (held <= bytes) {
          shrinkTo(held);
        } else if (overdrawn == this || input + held - bytes <= part) {
          resize(held);
        } else {
          throw refusal(conn, "is reached");
        }
      }
    }

    /** Gives back all but {@code held} bytes. */
    void shrinkTo(int held) {
      synchronized (BufferBudget.this) {
        if (held < bytes) {
          resize(held);
          if (overdrawn == this && held <= Buffers.STANDARD) {
            overdrawn = null;
            input += held;
          }
          wakeFirst();
        }
      }
    }

    /** Whether the frame for which the share grew was read so long ago that it may be gone. */
    boolean isStale() {
      return Clock.now() - grownAt > PATIENCE_NANOS;
    }

    /**
     * Waits until the connection may hold {@code wanted} bytes, or {@code check} throws.
     *
     * @throws OverloadException if the wait makes no progress
     */
    void grow(int wanted, ConnReader conn, Endpoint.Action check) throws IOException {
      long began = Clock.now();
      try {
        while (!tryGrow(wanted, began, conn)) {
          check.run();
          LockSupport.parkNanos(BufferBudget.this, NAP_NANOS);
        }
      } finally {
        synchronized (BufferBudget.this) {
          waiter = null;
          waiting.remove(this);
          wakeFirst();
        }
      }
    }

    private boolean tryGrow(int wanted, long began, ConnReader conn) throws OverloadException {
      synchronized (BufferBudget.this) {
        long now = Clock.now();
        boolean first = waiting.isEmpty() || waiting.getFirst() == this;
        boolean fits = input + wanted - bytes <= part / 2;
        if (first && !fits && overdrawn == null) {
          overdrawn = this;
          input -= bytes;
        }
        if (overdrawn == this || (first && fits)) {
          resize(wanted);
          lastGrantAt = now;
          grownAt = now;
          return true;
        }
        if (now - Math.max(began, lastGrantAt) > PATIENCE_NANOS) {
          throw refusal(conn, "is reached, and no room has come free");
        }
        waiter = Thread.currentThread();
        waiting.add(this);
        return false;
      }
    }

    private void resize(int size) {
      input += overdrawn == this ? 0 : size - bytes;
      bytes = size;
    }

    private void wakeFirst() {
      if (!waiting.isEmpty()) {
        LockSupport.unpark(waiting.getFirst().waiter);
      }
    }

    private OverloadException refusal(ConnReader conn, String state) {
      return new OverloadException(
          "read " + conn + ": the server's maxTotalBuffered, " + total + ", " + state);
    }
  }

  @Override
  public String toString() {
    return "room under the server's maxTotalBuffered";
  }
}
