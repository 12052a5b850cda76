package dev.heddle.net;

import dev.heddle.internal.poll.Lane;
import dev.heddle.internal.poll.Socket;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The reading half of a connection. It is a superclass, not a part, to save each idle connection an
 * object. The reading lane guards all its state.
 *
 * <p>Nothing is read ahead of a caller who asks, so the kernel's window is the back-pressure. A
 * caller who waits holds no pooled array unless a large frame is partly in it.
 */
abstract class ConnReader extends Endpoint implements Conn {
  static final int DEFAULT_MAX_BUFFERED = 16 << 20;

  /** What {@link #pollInput} found. */
  enum Input {
    /** More input is in the buffer. */
    NEW,
    /** Nothing has arrived, and no callback was left. */
    NONE,
    /** The peer has ended the stream. */
    ENDED,
    /** Nothing has arrived, and the callback will run when something might have. */
    WATCHING
  }

  /** A read of at least this much goes straight to the caller's memory. */
  private static final int LARGE_READ = 512;

  /** With less room than this, the buffer makes more before it asks the kernel. */
  private static final int LEAST_ROOM = 4096;

  /** The buffer grows at most this many times at a step, so a peer must send to make it grow. */
  private static final int GROWTH = 4;

  final @Nullable Tls tls;

  /** The server that accepted the connection, if one did. */
  final @Nullable Server server;

  private final ByteQueue input = new ByteQueue();

  /** The last {@link #peek}, while it is valid. */
  private @Nullable ByteBuffer view;

  /**
   * What the server's budget counts for this connection, or null if nothing. That covers a frame
   * which has been handed to the caller, until more input is needed. An evicted share stays for
   * good, so that no read can go on behind the input that was dropped.
   */
  private InputBudget.@Nullable Share share;

  /** Written by any thread. */
  private volatile int maxBuffered = DEFAULT_MAX_BUFFERED;

  /** Whether input has been consumed or added since {@link #takeProgress}. */
  private boolean progressed;

  ConnReader(Socket socket, @Nullable Tls tls, @Nullable Server server) {
    super(socket);
    this.tls = tls;
    this.server = server;
  }

  static int checkMaxBuffered(int bytes) {
    if (bytes < 1 || bytes > Buffers.LARGEST_LIMIT) {
      throw new IllegalArgumentException(
          "maxBuffered is " + bytes + ", and must be from 1 to " + Buffers.LARGEST_LIMIT);
    }
    return bytes;
  }

  @Override
  public final void setMaxBuffered(int bytes) {
    maxBuffered = checkMaxBuffered(bytes);
  }

  @Override
  public final int buffered() {
    // Another thread's read may be moving the queue's two ends.
    return Math.max(input.size(), 0);
  }

  /** Whether input has come that nobody has consumed, even if it cannot be decrypted yet. */
  final boolean holdsInput() {
    return buffered() > 0 || (tls != null && tls.isInRecord());
  }

  @Override
  public final int read(ByteBuffer target) throws IOException {
    if (target.isReadOnly()) {
      throw new IllegalArgumentException("the buffer is read-only");
    }
    if (!target.hasRemaining()) {
      socket.checkOpen();
      return 0;
    }
    Lane lane = socket.reading;
    try {
      lock(lane);
      try {
        socket.check(lane);
        return readSome(target);
      } finally {
        lane.held = false;
        socket.released(lane);
      }
    } catch (IOException failure) {
      throw report(failure, "read");
    }
  }

  private int readSome(ByteBuffer target) throws IOException {
    endView();
    while (input.size() == 0) {
      boolean direct = target.remaining() >= LARGE_READ;
      int count = direct ? receiveDirectly(target) : fill(1, true);
      if (count == 0) {
        socket.await(socket.reading);
      } else if (count < 0 || direct) {
        return count;
      }
    }
    progressed = true;
    return input.takeInto(target);
  }

  private int receiveDirectly(ByteBuffer target) throws IOException {
    settleShare(false);
    int count = receive(target);
    if (count == 0) {
      settleShare(true);
    }
    return count;
  }

  @Override
  public final byte[] readExactly(int count) throws IOException {
    return perform(socket.reading, "read", () -> input.take(awaitToConsume(count)));
  }

  @Override
  public final void skip(int count) throws IOException {
    act(socket.reading, "read", () -> input.discard(awaitToConsume(count)));
  }

  @Override
  public final ByteBuffer peek(int count) throws IOException {
    return perform(
        socket.reading,
        "read",
        () -> {
          awaitBuffered(count);
          ByteBuffer shown = input.view(count);
          view = shown;
          return shown;
        });
  }

  @Override
  public final byte[] readUntil(byte delimiter, int limit) throws IOException {
    if (limit < 1) {
      throw new IllegalArgumentException("the limit is " + limit + ", and must be positive");
    }
    return perform(socket.reading, "read", () -> input.take(awaitDelimiter(delimiter, limit)));
  }

  private int awaitDelimiter(byte delimiter, int limit) throws IOException {
    endView();
    for (int searched = 0; ; ) {
      int available = Math.min(input.size(), limit);
      int index = input.indexOf(delimiter, searched, available);
      if (index >= 0) {
        progressed = true;
        return index + 1;
      }
      searched = available;
      if (searched >= Math.min(limit, maxBuffered)) {
        throw new ProtocolException("read " + this + ": no delimiter in " + searched + " bytes");
      }
      if (!awaitMore(0)) {
        throw ended("the delimiter");
      }
    }
  }

  private int awaitToConsume(int count) throws IOException {
    awaitBuffered(count);
    progressed |= count > 0;
    return count;
  }

  private void awaitBuffered(int count) throws IOException {
    if (count < 0) {
      throw new IllegalArgumentException("the count is negative: " + count);
    }
    endView();
    while (input.size() < count) {
      if (count > maxBuffered) {
        throw tooLarge(Integer.toString(count));
      }
      if (!awaitMore(count - input.size())) {
        throw ended(count + " bytes");
      }
    }
  }

  private ProtocolException tooLarge(String size) {
    return new ProtocolException(
        "read %s: a frame of %s bytes is past maxBuffered, %d".formatted(this, size, maxBuffered));
  }

  private EOFException ended(String awaited) {
    return new EOFException(
        "read " + this + ": the stream ended with " + input.size() + " bytes, before " + awaited);
  }

  /** Waits for more input in the buffer. Returns false at the end of the stream. */
  private boolean awaitMore(int missing) throws IOException {
    int count;
    while ((count = fill(missing, true)) == 0) {
      socket.await(socket.reading);
    }
    return count > 0;
  }

  /**
   * Adds what has arrived to the buffer. Returns 0 if nothing has, and -1 at the end.
   *
   * @param timed whether the read deadline ends a wait for the server's budget
   */
  private int fill(int missing, boolean timed) throws IOException {
    int size = input.size();
    int allowed = maxBuffered - size;
    if (allowed <= 0) {
      throw tooLarge("more than " + size);
    }
    settleShare(false);
    if (tls == null ? socket.isDrained() : tls.isDrained()) {
      return 0;
    }
    int wanted = (int) Math.max(Math.min(missing, (GROWTH - 1L) * size), Buffers.STANDARD - size);
    int needed = Math.min(allowed, LEAST_ROOM);
    if (size > 0) {
      awaitBudget(input.capacityAfterRoom(needed, wanted), timed);
    }
    ByteBuffer room = input.room(needed, wanted);
    if (missing > 0 && input.capacity() > Buffers.STANDARD) {
      // With no more than a few bytes behind it, a frame takes its large array along when it goes.
      allowed = Math.min(allowed, Math.max(missing, ByteQueue.FEW));
    }
    int count;
    try {
      count = receive(room.limit(room.position() + Math.min(room.remaining(), allowed)));
    } finally {
      input.added(room);
      input.trim();
    }
    if (count == 0) {
      settleShare(true);
    }
    return count;
  }

  /**
   * Tells the server's budget what the connection holds. Records that TLS is working through are
   * worth a share only {@code beforeWait}, which keeps a steady stream off the budget's monitor.
   */
  final void settleShare(boolean beforeWait) throws OverloadException {
    if (server == null) {
      return;
    }
    int size = input.size() + (beforeWait && tls != null ? tls.inputSize() : 0);
    if (size <= ByteQueue.FEW) {
      dropShare();
    } else {
      if (server.budget.input().isTight()) {
        compact();
      }
      share(server).settle(withTls(input.capacity()), input.capacity() > Buffers.STANDARD);
    }
    if (share != null && share.isEvicted()) {
      input.abandon();
      throw share.eviction();
    }
  }

  private void compact() {
    input.compact();
    if (tls != null) {
      tls.compactInput();
    }
  }

  private int withTls(int capacity) {
    return capacity + (tls == null ? 0 : tls.inputCapacity());
  }

  private void awaitBudget(int capacity, boolean timed) throws IOException {
    if (server != null && capacity > Math.max(input.capacity(), Buffers.STANDARD)) {
      share(server)
          .grow(withTls(capacity), timed ? () -> socket.check(socket.reading) : socket::checkOpen);
    }
  }

  private InputBudget.Share share(Server owner) {
    if (share == null) {
      share = owner.budget.input().new Share(this);
    }
    return share;
  }

  private void dropShare() {
    if (share != null && share.release()) {
      share = null;
    }
  }

  /**
   * Is called after a write, so that a handler which only writes from now on does not keep its
   * share for ever.
   */
  final void dropStaleShare() {
    // Outside the lane, this read is only a hint.
    InputBudget.Share seen = share;
    Lane lane = socket.reading;
    if (seen != null && seen.isStale() && lane.tryLock()) {
      try {
        if (input.size() <= ByteQueue.FEW) {
          dropShare();
        }
      } finally {
        lane.held = false;
        socket.released(lane);
      }
    }
  }

  /** Gives a closed connection's input back to the budget, once its last reader has left. */
  final void releaseInput() {
    Lane lane = socket.reading;
    while (!lane.lock()) {
      Thread.interrupted();
    }
    try {
      if (share != null) {
        input.abandon();
        dropShare();
      }
    } finally {
      lane.held = false;
      socket.released(lane);
    }
  }

  private int receive(ByteBuffer target) throws IOException {
    int count = tls == null ? socket.read(target) : tls.read(target);
    progressed |= count > 0;
    return count;
  }

  private void endView() {
    if (view != null) {
      view.limit(0);
      view = null;
    }
  }

  /** Ends a request handler's turn. Returns whether it consumed or received any input. */
  final boolean takeProgress() {
    endView();
    boolean result = progressed;
    progressed = false;
    return result;
  }

  /**
   * Buffers what has arrived, without waiting for more and whatever the deadline. If nothing has,
   * it may leave {@code callback} to be run when something might have. It then returns {@code
   * WATCHING}, and the reading lane stays locked until a call that is {@code resuming}.
   */
  final Input pollInput(boolean resuming, @Nullable Runnable callback) throws IOException {
    Lane lane = socket.reading;
    boolean watching = false;
    try {
      if (!resuming) {
        lock(lane);
      }
      try {
        if (resuming) {
          socket.endWatch();
        } else if (callback == null) {
          socket.forgetDrained();
        }
        socket.checkOpen();
        endView();
        int count = fill(0, false);
        progressed = false;
        if (count != 0) {
          return count > 0 ? Input.NEW : Input.ENDED;
        }
        if (callback != null) {
          watching = socket.watch(callback);
          if (!watching) {
            socket.endWatch();
          }
        }
        return watching ? Input.WATCHING : Input.NONE;
      } finally {
        if (!watching) {
          lane.held = false;
          socket.released(lane);
        }
      }
    } catch (IOException failure) {
      throw report(failure, "read");
    }
  }
}
