package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/**
 * TLS between a connection and its socket. After the handshake {@link #read} and {@link #write}
 * behave as the socket's do: they never wait, and each needs only its own lane. That holds because
 * renegotiation is refused, and the answer to a key update may be left for the next write.
 */
final class Tls {
  /** A peer may send this many key updates without reading an answer. */
  private static final int MOST_UNANSWERED = 1024;

  /** This much takes a fraction of a millisecond to encrypt or decrypt, and then others may run. */
  private static final int BYTES_PER_TURN = 256 << 10;

  /** With the overhead of a record, this much is still few enough bytes not to be counted. */
  private static final int SMALL_RECORD = ByteQueue.FEW - 256;

  final SSLEngine engine;
  private final Socket socket;
  private final boolean staged;

  // Guarded by the reading lane.
  private final ByteQueue received = new ByteQueue();
  private final ByteQueue decrypted = new ByteQueue();
  private int receivedInTurn;
  private boolean endedCleanly;
  private @Nullable SSLException broken;

  /**
   * Key updates since output last moved. Raised by the reading lane's holder, reset by either's.
   */
  private volatile int unanswered;

  /** Whether the peer has sent data or its end. Written by the reading lane's holder. */
  private volatile boolean heardFromPeer;

  /** What ALPN chose, which a released engine no longer knows. Set by the handshake. */
  volatile @Nullable String protocol;

  // Guarded by the writing lane.
  private final ByteQueue unsent = new ByteQueue();
  private int recordSize;
  private boolean established;

  Tls(Socket socket, SSLEngine engine) {
    this.socket = socket;
    this.engine = engine;
    staged = Staging.isNeededBy(engine);
    if (staged) {
      socket.afterLastUse = () -> release(engine);
    }
  }

  /**
   * Shakes hands, waiting as needed. The caller holds the writing lane, and nobody reads.
   *
   * @param queue where a server's handshake waits for its turns to compute
   * @param beforeWait run before each wait with input in hand, and may end the handshake
   */
  void handshake(@Nullable HandshakeQueue queue, Endpoint.Action beforeWait) throws IOException {
    recordSize = engine.getSession().getPacketBufferSize();
    try {
      engine.beginHandshake();
      boolean first = true;
      for (HandshakeStatus step;
          (step = engine.getHandshakeStatus()) != HandshakeStatus.NOT_HANDSHAKING; ) {
        switch (step) {
          case NEED_TASK -> engine.getDelegatedTask().run();
          case NEED_WRAP -> encrypt(ByteBuffer.allocate(0));
          default -> {
            awaitRecord(queue, first, beforeWait);
            first = false;
          }
        }
      }
      if (engine.isInboundDone()) {
        throw closedInHandshake();
      }
    } catch (SSLException failure) {
      try {
        sendControl();
      } catch (IOException alertLost) {
        failure.addSuppressed(alertLost);
      }
      throw failure;
    }
    awaitFlush();
    protocol = engine.getApplicationProtocol();
    established = true;
  }

  private void awaitRecord(
      @Nullable HandshakeQueue queue, boolean first, Endpoint.Action beforeWait)
      throws IOException {
    awaitFlush();
    while (decryptAside().getStatus() == Status.BUFFER_UNDERFLOW) {
      int count = receive(null);
      if (count < 0) {
        throw closedInHandshake();
      }
      received.compact(); // The wait for the rest, or for a turn, may be long.
      beforeWait.run();
      if (count == 0) {
        socket.await(socket.reading);
      } else if (queue != null) {
        queue.awaitTurn(first);
        socket.check(socket.reading);
      }
    }
    if (endedCleanly) {
      throw closedInHandshake();
    }
  }

  private void awaitFlush() throws IOException {
    while (!flush()) {
      socket.await(socket.writing);
    }
  }

  private SSLHandshakeException closedInHandshake() {
    return new SSLHandshakeException(peer() + " closed the connection during the TLS handshake");
  }

  private String peer() {
    var address = socket.remoteAddress();
    return address == null ? "the peer" : Address.format(address);
  }

  /** Whether a read can be skipped, as {@link Socket#isDrained} has it. */
  boolean isDrained() {
    return socket.isDrained() && inputSize() == 0 && !endedCleanly && broken == null;
  }

  /** Whether part of a record has come. Outside the reading lane it is a hint. */
  boolean isInRecord() {
    return received.size() > 0;
  }

  /** The input that TLS holds, encrypted or not. */
  int inputSize() {
    return received.size() + decrypted.size();
  }

  /** The length of the arrays that hold {@link #inputSize}. */
  int inputCapacity() {
    return received.capacity() + decrypted.capacity();
  }

  /** Moves the input into arrays of just its size. */
  void compactInput() {
    received.compact();
    decrypted.compact();
  }

  /** The length of the array that holds unsent records, or 0 if they are too few to count. */
  int outputCapacity() {
    return unsent.capacity() > ByteQueue.FEW ? unsent.capacity() : 0;
  }

  /** Whether this is a client to which the server may have sent session tickets that are unread. */
  boolean expectsTickets() {
    return established && !heardFromPeer && engine.getUseClientMode();
  }

  /** Decrypts what has arrived. Returns 0 if no record is whole, and -1 after a clean end. */
  int read(ByteBuffer target) throws IOException {
    int start = target.position();
    try {
      while (target.hasRemaining() && broken == null) {
        if (decrypted.size() > 0) {
          decrypted.takeInto(target);
        } else if (endedCleanly || !advance(target, target.position() == start)) {
          break;
        }
      }
    } catch (SSLException failure) {
      // The engine reports a failure once, and from then on what looks like a clean end.
      broken = failure;
    }
    int count = target.position() - start;
    if (count == 0 && broken != null) {
      throw new SSLException(broken.getMessage(), broken);
    }
    if (!heardFromPeer && (count > 0 || endedCleanly)) {
      heardFromPeer = true;
    }
    return count == 0 && endedCleanly ? -1 : count;
  }

  /**
   * Decrypts a record. If none is whole and the target is still {@code empty}, it reads more from
   * the socket instead. Returns whether either made progress.
   */
  private boolean advance(ByteBuffer target, boolean empty) throws IOException {
    if (staged && !empty && Staging.mayBeAlert(received.contents())) {
      // Conscrypt ends its output on reading the peer's end, so the caller gets to reply first.
      return false;
    }
    SSLEngineResult result = received.size() == 0 ? null : decrypt(target);
    if (result != null && result.getStatus() == Status.BUFFER_OVERFLOW) {
      if (!empty) {
        return false;
      }
      result = decryptAside();
    }
    if (result == null || result.getStatus() == Status.BUFFER_UNDERFLOW) {
      int count = empty ? receive(target) : 0;
      if (count < 0) {
        throw new SSLException(peer() + " ended the TLS stream without close_notify: truncated");
      }
      if (count == 0 && empty) {
        received.compact(); // The rest of the record may never come.
      }
      return count > 0;
    }
    followUp(result);
    return true;
  }

  /** Does what a record asks for, other than delivering data. */
  private void followUp(SSLEngineResult result) throws SSLException {
    if (result.getHandshakeStatus() == HandshakeStatus.NEED_TASK) {
      throw new SSLException(peer() + " asked to renegotiate TLS, which is refused");
    }
    if (result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP && result.bytesProduced() == 0) {
      answer();
    }
  }

  /** Answers a key update or a close, if that needs no waiting. */
  private void answer() throws SSLException {
    int count = unanswered + 1;
    unanswered = count;
    if (count > MOST_UNANSWERED) {
      throw new SSLException(peer() + " keeps sending key updates and reads no answer");
    }
    if (socket.writing.tryLock()) {
      try {
        if (socket.isOpen() && sendControl()) {
          unanswered = 0;
        }
      } catch (IOException outputGone) {
        // The input is still good, and the next write meets the same failure.
      } finally {
        socket.writing.held = false;
        socket.released(socket.writing);
      }
    }
  }

  /** Reads from the socket. Records that fit may be decrypted into {@code target} on the way. */
  private int receive(@Nullable ByteBuffer target) throws IOException {
    if (socket.isDrained()) {
      return 0;
    }
    int count =
        staged && target != null && Staging.canContinue(received.size(), target)
            ? receiveStaged(target)
            : receiveInHeap();
    receivedInTurn = count > 0 && !socket.isDrained() ? receivedInTurn + count : 0;
    if (receivedInTurn >= BYTES_PER_TURN) {
      receivedInTurn = 0;
      Socket.yieldIfGoroutine();
    }
    return count;
  }

  private int receiveInHeap() throws IOException {
    ByteBuffer room = received.room(Buffers.STANDARD / 2, Buffers.STANDARD - received.size());
    try {
      return socket.read(room);
    } finally {
      received.added(room);
      received.trim();
    }
  }

  /**
   * Decrypts records in the native memory where they arrive, so that only the rest goes to the
   * heap. If that is full, the rest is lost, and the engine refuses whatever follows the gap.
   */
  private int receiveStaged(ByteBuffer target) throws IOException {
    try (Staging staging = Staging.borrow()) {
      ByteBuffer records = staging.continuing(received.contents(), target);
      int count = socket.read(records);
      if (count > 0) {
        received.discard(received.size());
        try {
          decryptInPlace(staging, records.flip(), target);
        } finally {
          if (records.hasRemaining()) {
            received.add(records);
          }
        }
      }
      return count;
    }
  }

  private void decryptInPlace(Staging staging, ByteBuffer records, ByteBuffer target)
      throws SSLException {
    for (boolean isData = true; isData && Staging.startsWithDataFor(records, target); ) {
      SSLEngineResult result = noteEnd(staging.unwrapNext(engine, target));
      followUp(result);
      isData = result.getStatus() == Status.OK && result.bytesProduced() > 0;
    }
  }

  private SSLEngineResult decrypt(ByteBuffer target) throws SSLException {
    ByteBuffer records = received.contents();
    SSLEngineResult result =
        staged ? Staging.unwrap(engine, records, target) : engine.unwrap(records, target);
    received.discard(result.bytesConsumed());
    return noteEnd(result);
  }

  private SSLEngineResult noteEnd(SSLEngineResult result) {
    endedCleanly = result.getStatus() == Status.CLOSED && engine.isInboundDone();
    return result;
  }

  /** Decrypts a record for which the caller has no room. */
  private SSLEngineResult decryptAside() throws SSLException {
    ByteBuffer room = decrypted.room(Buffers.STANDARD - decrypted.size(), 0);
    try {
      return decrypt(room);
    } finally {
      decrypted.added(room);
      decrypted.trim();
    }
  }

  /**
   * Encrypts and sends. Returns whether the kernel has all this and all that came before.
   *
   * @param budget the server's, which when tight keeps down what a slow peer leaves unsent
   */
  boolean write(ByteBuffer source, @Nullable OutputBudget budget) throws IOException {
    for (int yieldAt = source.remaining() - BYTES_PER_TURN; flush(); ) {
      if (unanswered != 0) {
        unanswered = 0;
      }
      if (!source.hasRemaining()) {
        return true;
      }
      if (source.remaining() <= yieldAt) {
        yieldAt = source.remaining() - BYTES_PER_TURN;
        Socket.yieldIfGoroutine();
      }
      int end = source.limit();
      if (source.remaining() > SMALL_RECORD && budget != null && budget.isTight()) {
        source.limit(source.position() + SMALL_RECORD);
      }
      try {
        if (!(staged ? sendStaged(source) : encryptBatch(source))) {
          throw new SSLException("the TLS stream to " + peer() + " has been closed");
        }
      } finally {
        source.limit(end);
      }
    }
    return false;
  }

  /** Encrypts until {@link #unsent} is full. Returns false if the engine would encrypt nothing. */
  private boolean encryptBatch(ByteBuffer source) throws SSLException {
    boolean produced;
    do {
      produced = encrypt(source);
    } while (produced && source.hasRemaining() && unsent.free() >= recordSize);
    return produced;
  }

  /**
   * Encrypts a batch in native memory and sends it, so that only what the kernel does not take is
   * copied to the heap. Returns false if the engine would encrypt nothing.
   */
  private boolean sendStaged(ByteBuffer source) throws IOException {
    try (Staging staging = Staging.borrow()) {
      ByteBuffer records = staging.wrap(engine, source);
      boolean produced = records.hasRemaining();
      if (!socket.write(records)) {
        unsent.add(records);
      }
      return produced;
    }
  }

  /** Sends {@code close_notify}, and returns whether the kernel has it. */
  boolean finish() throws IOException {
    if (!established) {
      return true;
    }
    engine.closeOutbound();
    return sendControl();
  }

  /**
   * Frees what a native engine holds, and would otherwise keep until some collection. For Conscrypt
   * that is two descriptors as well as memory.
   */
  static void release(SSLEngine engine) {
    try {
      engine.closeOutbound();
      engine.closeInbound();
    } catch (SSLException | OutOfMemoryError leftToCollector) {
      // Nothing more is sent or received either way.
    }
  }

  private boolean sendControl() throws IOException {
    // Conscrypt has an alert to send without saying so, so the first try does not ask.
    boolean more;
    do {
      more = encrypt(ByteBuffer.allocate(0));
    } while (more && engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP);
    return flush();
  }

  /** Adds to {@link #unsent}, and returns whether there was anything to add. */
  private boolean encrypt(ByteBuffer source) throws SSLException {
    if (staged) {
      try (Staging staging = Staging.borrow()) {
        ByteBuffer records = staging.wrap(engine, source);
        unsent.add(records);
        return records.limit() > 0;
      }
    }
    ByteBuffer room = unsent.room(recordSize, Buffers.STANDARD - unsent.size());
    SSLEngineResult result = engine.wrap(source, room);
    unsent.added(room);
    if (result.getStatus() == Status.BUFFER_OVERFLOW) {
      // The session has grown its records to suit the peer.
      recordSize = Math.max(engine.getSession().getPacketBufferSize(), unsent.free() + 1);
      return encrypt(source);
    }
    return result.bytesProduced() > 0;
  }

  /** Sends what has been encrypted, and returns whether the kernel has it all. */
  boolean flush() throws IOException {
    ByteBuffer records = unsent.contents();
    try {
      return socket.write(records);
    } finally {
      unsent.discard(unsent.size() - records.remaining());
    }
  }
}
