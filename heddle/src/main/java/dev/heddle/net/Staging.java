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
 * Native memory through which one record at a time passes to a native TLS engine. Given the heap,
 * Conscrypt would keep 16 KiB of its own for each connection, and might keep decrypted bytes back.
 *
 * <p>A staging area is <i>pooled</i>, in the slot of a P, or <i>lent</i> for one call.
 */
final class Staging {
  private static final int HEADER = 5;
  private static final int LENGTH_IN_HEADER = 3;
  private static final int LARGEST_PLAINTEXT = 16 << 10;
  private static final int LONGEST_ALERT = 26;
  private static final int STRIPES = 128;

  /** Taken and filled by atomic exchange. One that is overwritten is left to the collector. */
  private static final AtomicReferenceArray<@Nullable Staging> pool =
      new AtomicReferenceArray<>(STRIPES);

  private final ByteBuffer input = ByteBuffer.allocateDirect(HEADER + Character.MAX_VALUE);
  private final ByteBuffer output = ByteBuffer.allocateDirect(Buffers.STANDARD);

  private Staging() {}

  /** Whether {@code engine} is another's than the JDK's, which is fastest on the heap. */
  static boolean isNeededBy(SSLEngine engine) {
    return engine.getClass().getModule() != SSLEngine.class.getModule();
  }

  /** As {@link SSLEngine#wrap}. */
  static SSLEngineResult wrap(SSLEngine engine, ByteBuffer source, ByteBuffer target)
      throws SSLException {
    return pass(engine, true, source, Math.min(source.remaining(), LARGEST_PLAINTEXT), target);
  }

  /** As {@link SSLEngine#unwrap}, which gives the whole of a record or none of it. */
  static SSLEngineResult unwrap(SSLEngine engine, ByteBuffer source, ByteBuffer target)
      throws SSLException {
    int available = source.remaining();
    int length = recordLength(source);
    if (available < HEADER + length) {
      // The header is enough for the engine to refuse what is not TLS.
      return pass(engine, false, source, Math.min(available, HEADER), target);
    }
    return target.remaining() < length
        ? new SSLEngineResult(Status.BUFFER_OVERFLOW, HandshakeStatus.NOT_HANDSHAKING, 0, 0)
        : pass(engine, false, source, HEADER + length, target);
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

  private static SSLEngineResult pass(
      SSLEngine engine, boolean wrapping, ByteBuffer source, int count, ByteBuffer target)
      throws SSLException {
    int stripe = (Worker.processorIndex() + 1) & (STRIPES - 1);
    Staging pooled = pool.getAndSet(stripe, null);
    Staging staging = pooled != null ? pooled : new Staging();
    try {
      ByteBuffer input =
          staging.input.clear().put(0, source, source.position(), count).limit(count);
      ByteBuffer output =
          staging.output.clear().limit(Math.min(target.remaining(), Buffers.STANDARD));
      SSLEngineResult result = wrapping ? engine.wrap(input, output) : engine.unwrap(input, output);
      source.position(source.position() + input.position());
      target.put(output.flip());
      return result;
    } finally {
      pool.setRelease(stripe, staging);
    }
  }
}
