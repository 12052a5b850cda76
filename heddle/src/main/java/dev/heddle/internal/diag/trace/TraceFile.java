package dev.heddle.internal.diag.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A file of Trace Event JSON with a bound on its size, used by one thread at a time.
 *
 * <p>Invariant: the file is valid JSON, except during a write and from a failed one to the end.
 * Each write ends with a trailer of fixed length, which the next one overwrites, so even a full
 * disk has room for it and a killed process leaves it.
 */
final class TraceFile implements Closeable {
  private static final String HEADER = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[";
  private static final int TRAILER_BYTES = 128;
  private static final int WRITE_CHARS = 1 << 16;

  /** Its writes, unlike a channel's, survive an interrupt. Opening a FIFO does not block. */
  private final RandomAccessFile file;

  private final long limit;
  private final StringBuilder pending = new StringBuilder();

  /** Where the trailer starts. */
  private long position;

  private long pendingBytes;
  private long pendingEvents;
  private long written;
  private long dropped;
  private boolean full;
  private @Nullable IOException failure;

  TraceFile(Path path, long limit, boolean replace) throws IOException {
    this.limit = limit;
    this.file = new RandomAccessFile(path.toString(), "rw");
    try {
      if (file.length() > 0 && !replace) {
        throw new IOException("the file exists; name another, or add --force to replace it");
      } else if (file.length() > 0) {
        file.setLength(0);
      }
      write(HEADER, "running");
    } catch (IOException unwritable) {
      file.close();
      throw unwritable;
    }
  }

  long written() {
    return written;
  }

  long dropped() {
    return dropped;
  }

  /** False once it has met the size limit or a failure. It then counts events as dropped. */
  boolean isAccepting() {
    return !full && failure == null;
  }

  void countDropped(long count) {
    dropped += count;
  }

  /** Adds one event's object, which takes {@code bytes} in UTF-8, or counts it as dropped. */
  void add(CharSequence event, int bytes) {
    full |= position + pendingBytes + bytes + 2 + TRAILER_BYTES > limit;
    if (!isAccepting()) {
      dropped++;
      return;
    }
    pending.append(written + pendingEvents == 0 ? "\n" : ",\n").append(event);
    pendingBytes += bytes + 2;
    pendingEvents++;
    if (pending.length() >= WRITE_CHARS) {
      flush();
    }
  }

  void flush() {
    if (pendingEvents == 0) {
      return;
    }
    try {
      write(pending, "running");
      written += pendingEvents;
    } catch (IOException refused) {
      failure = refused;
      dropped += pendingEvents;
    }
    pending.setLength(0);
    pendingBytes = 0;
    pendingEvents = 0;
  }

  /** Says in the trailer why the trace ends here, and then throws the failure of any write. */
  void end() throws IOException {
    if (failure != null) {
      file.setLength(position + TRAILER_BYTES);
      write("", "write failed");
      throw failure;
    }
    write("", full ? "size limit" : "complete");
  }

  private void write(CharSequence body, String status) throws IOException {
    String trailer =
        "\n],\"otherData\":{\"status\":\"" + status + "\",\"droppedEvents\":" + dropped + "}}";
    byte[] bytes =
        (body + trailer + " ".repeat(TRAILER_BYTES - 1 - trailer.length()) + "\n").getBytes(UTF_8);
    file.seek(position);
    file.write(bytes);
    position += bytes.length - TRAILER_BYTES;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
