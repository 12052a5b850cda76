package dev.heddle.internal.poll;

import dev.heddle.internal.os.SocketSetting;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The seam between the back ends: a socket's operations, none of which waits. Each is called by a
 * user of the descriptor, and those that move data by the holder of that direction's lane.
 */
public abstract class Socket extends PollDescriptor {
  /** The most that one system call moves, since a call on heap memory holds off the collector. */
  static final int CHUNK = 1 << 20;

  private static final int LARGEST_READ = 256 << 10;
  private static final int KEEP_ALIVE_SECONDS = 15;
  private static final int KEEP_ALIVE_PROBES = 9;
  private static final int READS_PER_TURN = 32;
  private static final int CHUNKS_PER_TURN = 2;

  /** What a socket is for. */
  public enum Kind {
    LISTENER,
    STREAM,
    DATAGRAM
  }

  /** A file whose bytes the kernel sends without passing them through the process. */
  public interface FileSource extends Closeable {
    /** The result for a file that can be read, but not sent in this way. */
    long MUST_COPY = -2;

    /**
     * Sends up to {@code count} bytes. Returns 0 if the socket is full, and -1 at the file's end.
     *
     * @throws FileSystemException if the fault is the file's, and not the socket's
     */
    long send(long position, long count) throws IOException;
  }

  /** Set when bytes move. Cleared by whoever looks for idle connections. */
  public boolean active;

  /**
   * The bytes moved either way, which wraps around. Both lanes' holders add to it without a lock,
   * so it is an estimate.
   */
  public int bytesMoved;

  /** Whether the last read emptied the kernel's queue. Guarded by the reading lane. */
  private boolean drained;

  /** The reads since the last wait or yield. Guarded by the reading lane. */
  private byte reads;

  /** Whether anything has been sent. Guarded by the writing lane. */
  private boolean wrote;

  /** Whether the writing lane's holder may be taking an error from the kernel. Written by it. */
  private volatile boolean sending;

  /**
   * What broke the connection. The kernel reports that once, to either lane's holder, and from then
   * on gives a reader what looks like an orderly end.
   */
  private volatile @Nullable IOException broken;

  /** Binds the socket; a listener then listens, with the longest queue that the system allows. */
  public abstract void bind(SocketAddress address) throws IOException;

  /** The next connection, with {@link #useStreamDefaults} in force, or null if there is none. */
  public abstract @Nullable Socket accept() throws IOException;

  /** Starts to connect. */
  public abstract void connect(SocketAddress address) throws IOException;

  /** Whether the connection has been made. Throws if it has failed. */
  public abstract boolean finishConnect() throws IOException;

  /** Takes a datagram and returns its source, or null if there is none. */
  public abstract @Nullable SocketAddress receiveFrom(ByteBuffer target) throws IOException;

  /** Sends a datagram, unless there is no room for it. */
  public abstract boolean sendTo(ByteBuffer source, SocketAddress target) throws IOException;

  /** Opens a file of the default file system for sending through this socket. */
  public abstract FileSource openFile(Path file) throws IOException;

  /** Ends the outgoing stream. */
  public abstract void shutdownOutput() throws IOException;

  /** Sets an option. Returns false if this kind of socket, or this system, lacks it. */
  public abstract boolean set(SocketSetting setting, int value) throws IOException;

  /** The value of an option, or -1 if this kind of socket, or this system, lacks it. */
  public abstract int get(SocketSetting setting) throws IOException;

  /** The address that the socket is or was bound to. Any thread may ask at any time. */
  public abstract @Nullable SocketAddress localAddress();

  /** The address that the socket is or was connected to. Any thread may ask at any time. */
  public abstract @Nullable SocketAddress remoteAddress();

  /** How many written bytes the kernel has yet to send, or a guess if it does not say. */
  abstract int unsentBytes();

  /**
   * How many written bytes the peer has yet to acknowledge, less one for the end of the stream. It
   * is a guess if the kernel does not say.
   */
  public abstract int unacknowledgedBytes();

  /** Whether the kernel holds input that has not been read. */
  abstract boolean hasInput() throws IOException;

  /** Reads up to {@code count} bytes. Returns 0 if there are none, and -1 at the end. */
  abstract int receive(ByteBuffer target, int count) throws IOException;

  /** Writes up to {@code count} bytes. Returns 0 if there is no room. */
  abstract int send(ByteBuffer source, int count) throws IOException;

  /** Whether a signal is certain to come for anything that a short read left behind. */
  abstract boolean signalsAfterShortRead();

  /** Turns Nagle's algorithm off and keep-alive probes on, where the socket has them. */
  public final void useStreamDefaults() throws IOException {
    if (set(SocketSetting.TCP_NODELAY, 1)) {
      set(SocketSetting.SO_KEEPALIVE, 1);
      set(SocketSetting.TCP_KEEPIDLE, KEEP_ALIVE_SECONDS);
      set(SocketSetting.TCP_KEEPINTERVAL, KEEP_ALIVE_SECONDS);
      set(SocketSetting.TCP_KEEPCOUNT, KEEP_ALIVE_PROBES);
    }
  }

  /** Whether a read can be skipped, as it would find nothing that the next wait will not report. */
  public final boolean isDrained() {
    return drained && signalsAfterShortRead();
  }

  /** Makes the next read ask the kernel. */
  public final void forgetDrained() {
    drained = false;
  }

  @Override
  final void beforeWait(Lane lane) {
    if (lane == reading) {
      forgetDrained();
      reads = 0;
    }
  }

  /** Counts a read that is about to be made, and yields after many with no wait between them. */
  public final void countRead() {
    if (++reads == READS_PER_TURN) {
      reads = 0;
      yieldIfGoroutine();
    }
  }

  /**
   * Lets others run. A goroutine that never has to wait would otherwise look to the scheduler like
   * one that computes.
   */
  public static void yieldIfGoroutine() {
    if (Thread.currentThread().isVirtual()) {
      Thread.yield();
    }
  }

  /** Reads what has arrived into a buffer with room. Returns 0 if nothing has, -1 at the end. */
  public final int read(ByteBuffer target) throws IOException {
    if (isDrained()) {
      return 0;
    }
    countRead();
    int wanted = Math.min(target.remaining(), LARGEST_READ);
    int count;
    try {
      count = receive(target, wanted);
    } catch (IOException failure) {
      throw remember(failure);
    }
    if (count > 0) {
      active = true;
      bytesMoved += count;
      drained = count < wanted;
    } else if (count < 0) {
      checkOrderlyEnd();
    }
    return count;
  }

  private void checkOrderlyEnd() throws SocketException {
    while (sending && broken == null) {
      Thread.yield();
    }
    IOException failure = broken;
    if (failure != null) {
      throw new SocketException(failure.getMessage());
    }
  }

  private IOException remember(IOException failure) {
    // A broken pipe follows the peer's orderly end. Only its words tell it apart in the JDK; should
    // they be translated, that end is reported as a failure, which is the safe mistake.
    if (!(failure instanceof ClosedChannelException
        || failure instanceof FileSystemException
        || "Broken pipe".equals(failure.getMessage()))) {
      broken = failure;
    }
    return failure;
  }

  /** Writes as much as there is room for, and returns whether that was everything. */
  public final boolean write(ByteBuffer source) throws IOException {
    for (int chunks = 0; source.hasRemaining(); chunks++) {
      if (chunks > 0 && chunks % CHUNKS_PER_TURN == 0) {
        yieldIfGoroutine();
      }
      sending = true;
      try {
        if (noteSent(send(source, Math.min(source.remaining(), CHUNK))) == 0) {
          return false;
        }
      } catch (IOException failure) {
        throw remember(failure);
      } finally {
        sending = false;
      }
    }
    return true;
  }

  /** Makes one call of {@link FileSource#send}. */
  public final long write(FileSource file, long position, long count) throws IOException {
    sending = true;
    try {
      return noteSent(file.send(position, count));
    } catch (IOException failure) {
      throw remember(failure);
    } finally {
      sending = false;
    }
  }

  private long noteSent(long count) {
    if (count > 0) {
      active = true;
      bytesMoved += (int) count;
      wrote = true;
    }
    return count;
  }

  /**
   * Whether closing now could lose output. Input that is unread at the close, or comes after it,
   * makes the kernel reset the connection and drop what it has not sent. The caller is the last
   * user of the writing lane.
   */
  public final boolean isUnsafeToClose() throws IOException {
    return wrote && broken == null && (unsentBytes() > 0 || hasInput());
  }

  /** What a thread parked here waits for. */
  @Override
  public final String toString() {
    SocketAddress remote = remoteAddress();
    return "socket " + localAddress() + (remote == null ? "" : " to " + remote);
  }
}
