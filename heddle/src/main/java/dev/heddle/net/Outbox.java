package dev.heddle.net;

import dev.heddle.internal.poll.Lane;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The output that a connection owes its peer with no caller waiting for it: offered frames, and at
 * the close, the end of a TLS stream and what the kernel might still drop.
 *
 * <p>States: <i>idle</i>, with nothing owed; <i>flushing</i>, while a goroutine sends it;
 * <i>paused</i>, while the write deadline is in the past. Frames join {@link #waiting} under this
 * object's monitor, which no carrier takes and nobody holds while waiting. The holder of the
 * writing lane moves them all to {@link #sending}, so that queue always ends with a whole frame.
 */
final class Outbox {
  /** How long a closed connection waits for a peer that takes nothing. */
  private static final Duration LINGER = Duration.ofSeconds(5);

  private static final int DISCARDED_AT_ONCE = 8192;

  private enum State {
    IDLE,
    FLUSHING,
    PAUSED
  }

  private final SocketConn conn;

  // Guarded by the monitor.
  private State state = State.IDLE;
  private @Nullable ByteQueue waiting;
  private int queued;
  private int sendingCapacity;
  private int recordCapacity;
  private long charged;
  private boolean released;
  private boolean needsAnotherPass;
  private @Nullable Thread lingerer;

  /** Guarded by the writing lane. */
  private @Nullable ByteQueue sending;

  Outbox(SocketConn conn) {
    this.conn = conn;
  }

  synchronized boolean offer(ByteBuffer frame, int limit) throws IOException {
    Socket socket = conn.socket;
    socket.checkOpen();
    conn.checkOutput();
    socket.writing.checkDeadline();
    if (frame.remaining() > limit - queued || !isWithinBudget(frame.remaining())) {
      return false;
    }
    try {
      accept(frame);
      return true;
    } catch (OutOfMemoryError full) {
      // Part of the frame may have gone, or it may be queued with nobody to send it.
      conn.abort(full);
      throw full;
    }
  }

  /**
   * When the server is out of room, connections that are behind are refused, which frees some. The
   * others still take a frame that is small enough for the kernel to accept at once.
   */
  private boolean isWithinBudget(int length) {
    Server server = conn.server;
    return server == null
        || queued + length <= (queued == 0 ? Buffers.STANDARD : ByteQueue.FEW)
        || server.budget.output().admits(queued, Math.max(length, growthFor(length)));
  }

  /** By how much the queue's array grows if it takes {@code length} more bytes. */
  private int growthFor(int length) {
    return waiting == null ? 0 : waiting.capacityAfterRoom(length, 0) - waiting.capacity();
  }

  private void accept(ByteBuffer frame) throws IOException {
    Socket socket = conn.socket;
    if (state == State.IDLE && socket.writing.tryLock()) {
      try {
        socket.checkOpen();
        if (conn.transmit(frame)) {
          return;
        }
        // Queued before the lane is free, so that no write can come between the frame's two parts.
        enqueue(frame);
      } finally {
        socket.writing.held = false;
        socket.released(socket.writing);
      }
    } else {
      enqueue(frame);
    }
    if (state != State.FLUSHING) {
      startFlusher();
    }
  }

  private void enqueue(ByteBuffer frame) {
    if (waiting == null) {
      waiting = new ByteQueue();
    }
    int length = frame.remaining();
    waiting.add(frame);
    queued += length;
    settleBudget();
  }

  /** Records the length of the array in which TLS holds what it has encrypted and not sent. */
  synchronized void setRecordCapacity(int capacity) {
    recordCapacity = capacity;
    settleBudget();
  }

  /** Tells the server's budget what the two queues and TLS hold. */
  private void settleBudget() {
    Server server = conn.server;
    long queues = (long) sendingCapacity + (waiting == null ? 0 : waiting.capacity());
    long held = released ? 0 : queues + recordCapacity;
    if (server != null && held != charged) {
      server.budget.output().resize(charged, held);
      charged = held;
    }
  }

  synchronized int queuedBytes() {
    return queued;
  }

  /** Drops what a closed connection will never send. */
  synchronized void release() {
    released = true;
    waiting = null;
    queued = 0;
    settleBudget();
  }

  /** Notes that a write has timed out, and may have left encrypted bytes unsent. */
  synchronized void pause() {
    if (state == State.IDLE) {
      state = State.PAUSED;
      resume();
    } else if (state == State.FLUSHING) {
      needsAnotherPass = true; // The flusher may have finished sending, and be about to stop.
    }
  }

  /** Starts sending again if a change of the write deadline has ended a pause. */
  synchronized void resume() {
    if (state == State.PAUSED && conn.isOpen() && !conn.socket.writing.isExpired()) {
      startFlusher();
    }
  }

  private void startFlusher() {
    SchedulerCore.current().start(null, this::flushAll);
    state = State.FLUSHING;
  }

  private void flushAll() {
    for (boolean finished = false; !finished; ) {
      try {
        conn.act(conn.socket.writing, "write", this::sendQueued);
        finished = stopFlushing(false);
        if (!finished) {
          Thread.yield();
        }
      } catch (SocketTimeoutException late) {
        finished = stopFlushing(true);
      } catch (IOException failure) {
        conn.close(failure);
        finished = true;
      } catch (RuntimeException | Error failure) {
        conn.abort(failure);
        finished = true;
      }
    }
  }

  private synchronized boolean stopFlushing(boolean late) {
    if (late ? conn.socket.writing.isExpired() : queued == 0 && !needsAnotherPass) {
      state = late ? State.PAUSED : State.IDLE;
    }
    needsAnotherPass = false;
    return state != State.FLUSHING;
  }

  /** Sends what is queued now, but not what is offered meanwhile. The caller holds the lane. */
  void sendQueued() throws IOException {
    finishBatch();
    if (takeWaiting()) {
      finishBatch();
    }
  }

  private void finishBatch() throws IOException {
    while (!sendBatch()) {
      conn.socket.await(conn.socket.writing);
    }
  }

  private synchronized boolean takeWaiting() {
    sending = waiting;
    sendingCapacity = waiting == null ? 0 : waiting.capacity();
    waiting = null;
    return sending != null;
  }

  /** Sends without waiting, and returns whether all of {@link #sending} has gone. */
  private boolean sendBatch() throws IOException {
    ByteQueue batch = sending;
    if (batch == null) {
      return conn.flush();
    }
    ByteBuffer bytes = batch.contents();
    try {
      boolean all = conn.transmit(bytes);
      if (all) {
        sending = null;
      }
      return all;
    } finally {
      noteSent(batch, batch.size() - bytes.remaining());
    }
  }

  private synchronized void noteSent(ByteQueue batch, int count) {
    queued = released ? 0 : queued - count;
    batch.discard(count);
    sendingCapacity = batch.capacity();
    settleBudget();
  }

  /** Closes the connection at once for its users, and for the peer once it has what it is owed. */
  synchronized void close() {
    Socket socket = conn.socket;
    if (!socket.retain()) {
      return;
    }
    try {
      if (socket.close() && !finishAtOnce()) {
        lingerer = SchedulerCore.current().start(null, this::linger);
      }
    } catch (OutOfMemoryError full) {
      giveUp();
      throw full;
    } finally {
      if (lingerer == null) {
        socket.release();
      }
    }
  }

  synchronized @Nullable Thread lingerer() {
    return lingerer;
  }

  private boolean finishAtOnce() {
    if (!conn.socket.writing.tryLock()) {
      return false;
    }
    try {
      return sendRest() && !expectsInput();
    } catch (IOException failure) {
      giveUp();
      return true;
    } finally {
      conn.socket.writing.held = false;
      conn.socket.released(conn.socket.writing);
    }
  }

  private void linger() {
    Socket socket = conn.socket;
    try {
      awaitLastUser(socket.writing);
      long deadline = Clock.after(LINGER);
      for (socket.active = false; !sendRest(); socket.linger(socket.writing, deadline)) {
        if (socket.active) {
          socket.active = false;
          deadline = Clock.after(LINGER);
        }
      }
      if (expectsInput()) {
        awaitPeersEnd();
      }
    } catch (IOException | OutOfMemoryError failure) {
      giveUp();
    } finally {
      socket.release();
    }
  }

  private boolean sendRest() throws IOException {
    if (conn.writeLeftUnfinished && (queued > 0 || conn.tls != null)) {
      throw new IOException("a write was cut short, so nothing can follow it");
    }
    return sendBatch()
        && (!takeWaiting() || sendBatch())
        && (conn.tls == null || conn.tls.finish());
  }

  /** A stream that was cut short must not look whole. TLS shows that by itself. */
  private void giveUp() {
    if (conn.tls == null) {
      conn.resetOnClose();
    }
  }

  private boolean expectsInput() throws IOException {
    return conn.socket.isUnsafeToClose() || (conn.tls != null && conn.tls.expectsTickets());
  }

  /** Ends the output, and discards input until the peer ends too or closing has become safe. */
  private void awaitPeersEnd() {
    Socket socket = conn.socket;
    var ignored = ByteBuffer.allocate(DISCARDED_AT_ONCE);
    try {
      socket.shutdownOutput();
      awaitLastUser(socket.reading);
      socket.forgetDrained();
      long deadline = Clock.after(LINGER);
      int owed = socket.unacknowledgedBytes();
      for (int count; (count = socket.read(ignored.clear())) >= 0; ) {
        // A peer that was still sending may send more, and a reset would end retransmission too.
        int left = socket.unacknowledgedBytes();
        if (left == 0 && !expectsInput()) {
          return;
        } else if (left < owed) {
          owed = left;
          deadline = Clock.after(LINGER);
        }
        if (count == 0) {
          socket.linger(socket.reading, deadline);
        } else if (Clock.now() >= deadline || Thread.currentThread().isInterrupted()) {
          return;
        }
      }
    } catch (IOException gaveUp) {
      // The kernel has all the output, and goes on sending it unless more input comes.
    }
  }

  /** Whoever takes a closed socket's lane after this leaves without touching anything. */
  private void awaitLastUser(Lane lane) throws ClosedByInterruptException {
    if (!lane.lock()) {
      throw new ClosedByInterruptException();
    }
    lane.held = false;
    conn.socket.released(lane);
  }
}
