package dev.heddle.net;

import dev.heddle.internal.sched.Worker;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicReferenceArray;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Native memory through which records pass to and from a native TLS engine. Given the heap,
 * Conscrypt would keep 16 KiB of its own for each connection, and might keep decrypted bytes back.
 *
 * <p>A staging area is <i>pooled</i>, in the slot of a P, or <i>lent</i> for one call.
 */
final class Staging implements AutoCloseable {
  private static final int HEADER = 5;
  private static final int LENGTH_IN_HEADER = 3;
  private static final int LARGEST_PLAINTEXT = 16 << 10;

  /** A record of TLS 1.3 adds its header, a byte for its type and a tag to the plaintext. */
  private static final int FULL_RECORD = HEADER + LARGEST_PLAINTEXT + 1 + 16;

  /** So many fill a connection's buffer, and are more than the longest that a header can claim. */
  private static final int RECORDS_A_READ = 4;

  private static final int LONGEST_ALERT = 26;
  private static final int OUTPUT_SIZE = 160 << 10;
  private static final int STRIPES = 128;

  /** Taken and filled by atomic exchange. One that is overwritten is left to the collector. */
  private static final AtomicReferenceArray<@Nullable Staging> pool =
      new AtomicReferenceArray<>(STRIPES);

  private final ByteBuffer input = ByteBuffer.allocateDirect(RECORDS_A_READ * FULL_RECORD);
  private final ByteBuffer output = ByteBuffer.allocateDirect(OUTPUT_SIZE);

  private Staging() {}

  /** Whether {@code engine} comes from another provider. The JDK's own is fastest on the heap. */
  static boolean isNeededBy(SSLEngine engine) {
    return engine.getClass().getModule() != SSLEngine.class.getModule();
  }

  /** An area that is the caller's alone until {@link #close}. */
  static Staging borrow() {
    Staging pooled = pool.getAndSet(stripe(), null);
    return pooled != null ? pooled : new Staging();
  }

  @Override
  public void close() {
    pool.setRelease(stripe(), this);
  }

  private static int stripe() {
    return (Worker.processorIndex() + 1) & (STRIPES - 1);
  }

  /** Encrypts as much of {@code source} as fits, and returns the records, which may be none. */
  ByteBuffer wrap(SSLEngine engine, ByteBuffer source) throws SSLException {
    output.clear();
    SSLEngineResult result;
    do {
      result = engine.wrap(load(source, Math.min(source.remaining(), LARGEST_PLAINTEXT)), output);
      source.position(source.position() + input.position());
    } while (result.bytesProduced() > 0
        && source.hasRemaining()
        && output.remaining() >= 2 * LARGEST_PLAINTEXT);
    return output.flip();
  }

  private ByteBuffer load(ByteBuffer source, int count) {
    return input.clear().put(0, source, source.position(), count).limit(count);
  }

  /** As {@link SSLEngine#unwrap}, which gives the whole of a record or none of it. */
  static SSLEngineResult unwrap(SSLEngine engine, ByteBuffer source, ByteBuffer target)
      throws SSLException {
    int available = source.remaining();
    int length = recordLength(source);
    if (available < HEADER + length) {
      // The header is enough for the engine to refuse what is not TLS.
      return decrypt(engine, source, Math.min(available, HEADER), target);
    }
    return !fits(length, target)
        ? new SSLEngineResult(Status.BUFFER_OVERFLOW, HandshakeStatus.NOT_HANDSHAKING, 0, 0)
        : decrypt(engine, source, HEADER + length, target);
  }

  private static boolean fits(int recordLength, ByteBuffer target) {
    return target.remaining() >= Math.min(recordLength, LARGEST_PLAINTEXT);
  }

  /** Whether {@link #continuing} has room for more than {@code held} bytes. */
  static boolean canContinue(int held, ByteBuffer target) {
    return held < readSize(target);
  }

  /** Ends where a full record does, so that in a steady stream no part of one is left over. */
  private static int readSize(ByteBuffer target) {
    return Math.min(target.remaining() / LARGEST_PLAINTEXT, RECORDS_A_READ) * FULL_RECORD;
  }

  /** A buffer that begins with {@code part} of a record, with room for what fits the target. */
  ByteBuffer continuing(ByteBuffer part, ByteBuffer target) {
    return input.clear().put(part).limit(readSize(target));
  }

  /** Whether the next record is whole, too long to be an alert, and fits {@code target}. */
  static boolean startsWithDataFor(ByteBuffer records, ByteBuffer target) {
    int length = recordLength(records);
    return !mayBeAlert(records) && records.remaining() >= HEADER + length && fits(length, target);
  }

  /** Decrypts the next record, which is whole, of the buffer that {@link #continuing} gave. */
  SSLEngineResult unwrapNext(SSLEngine engine, ByteBuffer target) throws SSLException {
    int end = input.limit();
    try {
      input.limit(input.position() + HEADER + recordLength(input));
      return unwrapInput(engine, target);
    } finally {
      input.limit(end);
    }
  }

  private SSLEngineResult unwrapInput(SSLEngine engine, ByteBuffer target) throws SSLException {
    SSLEngineResult result = engine.unwrap(input, output.clear());
    target.put(output.flip());
    return result;
  }

  /** Whether the next record is so short that it may be the peer's end. */
  static boolean mayBeAlert(ByteBuffer records) {
    return recordLength(records) <= LONGEST_ALERT;
  }

  private static int recordLength(ByteBuffer records) {
    return records.remaining() < HEADER
        ? 0
        : records.getChar(records.position() + LENGTH_IN_HEADER);
  }

  private static SSLEngineResult decrypt(
      SSLEngine engine, ByteBuffer source, int count, ByteBuffer target) throws SSLException {
    try (Staging staging = borrow()) {
      staging.load(source, count);
      SSLEngineResult result = staging.unwrapInput(engine, target);
      source.position(source.position() + staging.input.position());
      return result;
    }
  }
}
