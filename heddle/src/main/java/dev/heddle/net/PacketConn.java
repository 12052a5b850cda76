package dev.heddle.net;

import dev.heddle.internal.poll.Socket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A UDP socket. Any thread may call any method. Deadlines, interrupts and closing work as they do
 * for a {@link Conn}.
 */
public final class PacketConn extends Endpoint {
  /**
   * A datagram that was received.
   *
   * @param length how many of its bytes were put in the buffer
   * @param truncated whether it had more, which are lost
   */
  public record Packet(SocketAddress source, int length, boolean truncated) {}

  /** The peer of a socket that was dialled. */
  private final @Nullable SocketAddress peer;

  private PacketConn(Socket socket, @Nullable SocketAddress peer) {
    super(socket);
    this.peer = peer;
  }

  /** Receives from anyone on {@code HOST:PORT}, {@code [IPV6]:PORT} or {@code :PORT}. */
  public static PacketConn listen(String address) throws IOException {
    return listen(address, Map.of());
  }

  /** Receives from anyone on {@code address}, with socket options, which are set before binding. */
  public static PacketConn listen(String address, Map<SocketOption<?>, ?> options)
      throws IOException {
    SocketAddress local = internet(Address.parse(address).toBind());
    return new PacketConn(Sockets.bind(Socket.Kind.DATAGRAM, local, options), null);
  }

  /** A socket on a free port that exchanges datagrams with {@code address} alone. */
  public static PacketConn dial(String address) throws IOException {
    SocketAddress peer = internet(Address.parse(address).toReach().toBind());
    Socket socket = Sockets.open(Socket.Kind.DATAGRAM, peer);
    try {
      socket.connect(peer);
      socket.finishConnect();
      return new PacketConn(socket, peer);
    } catch (IOException failure) {
      socket.close();
      throw Sockets.describe(failure, "dial", null, peer);
    }
  }

  private static SocketAddress internet(SocketAddress address) throws UnknownHostException {
    if (!(Objects.requireNonNull(address, "the address is null")
        instanceof InetSocketAddress internet)) {
      throw new IllegalArgumentException("UDP needs a host and a port, not " + address);
    }
    if (internet.isUnresolved()) {
      throw new UnknownHostException(internet.getHostString());
    }
    return address;
  }

  /** Waits for a datagram, and puts as much of it as fits at the start of {@code buffer}. */
  public Packet receive(byte[] buffer) throws IOException {
    return receive(ByteBuffer.wrap(buffer));
  }

  /** Waits for a datagram, and puts as much of it as fits in {@code target}. */
  public Packet receive(ByteBuffer target) throws IOException {
    if (target.isReadOnly()) {
      throw new IllegalArgumentException("the buffer is read-only");
    }
    return perform(
        socket.reading,
        "receive",
        () -> {
          Packet packet;
          while ((packet = tryReceive(target)) == null) {
            socket.await(socket.reading);
          }
          return packet;
        });
  }

  /** Receives into room for any datagram, which is the portable way to see a truncation. */
  private @Nullable Packet tryReceive(ByteBuffer target) throws IOException {
    socket.countRead();
    byte[] bytes = Buffers.take(Buffers.STANDARD);
    try {
      ByteBuffer whole = ByteBuffer.wrap(bytes);
      SocketAddress source = socket.receiveFrom(whole);
      if (source == null) {
        return null;
      }
      int length = Math.min(whole.position(), target.remaining());
      target.put(bytes, 0, length);
      return new Packet(source, length, length < whole.position());
    } finally {
      Buffers.give(bytes);
    }
  }

  /** Sends {@code datagram} to the address that was dialled. */
  public void send(byte[] datagram) throws IOException {
    send(ByteBuffer.wrap(datagram));
  }

  /** Sends what remains of {@code datagram} to the address that was dialled. */
  public void send(ByteBuffer datagram) throws IOException {
    if (peer == null) {
      throw new IllegalStateException("this socket was not dialled, so name the target");
    }
    send(datagram, peer);
  }

  /** Sends {@code datagram} to {@code target}. */
  public void send(byte[] datagram, SocketAddress target) throws IOException {
    send(ByteBuffer.wrap(datagram), target);
  }

  /** Sends what remains of {@code datagram} to {@code target}. */
  public void send(ByteBuffer datagram, SocketAddress target) throws IOException {
    if (!internet(target).equals(peer) && peer != null) {
      throw new IllegalArgumentException("this socket sends only to " + Address.format(peer));
    }
    act(
        socket.writing,
        "send",
        () -> {
          if (datagram.remaining() >= Buffers.STANDARD) {
            throw new SocketException("Message too long");
          }
          while (!socket.sendTo(datagram, target)) {
            socket.await(socket.writing);
          }
        });
  }

  /** The port of this end. */
  public int port() {
    return localPort();
  }

  /** Sets the time after which receives fail, including one in progress. Null clears it. */
  public void setReadDeadline(@Nullable Instant deadline) {
    socket.reading.setDeadline(deadlineOf(deadline));
  }

  /** Sets the time after which sends fail, including one in progress. Null clears it. */
  public void setWriteDeadline(@Nullable Instant deadline) {
    socket.writing.setDeadline(deadlineOf(deadline));
  }

  /** Sets both deadlines. */
  public void setDeadline(@Nullable Instant deadline) {
    setReadDeadline(deadline);
    setWriteDeadline(deadline);
  }

  /** Closes the socket. On return its port is free. */
  @Override
  public void close() {
    socket.close();
    socket.awaitGone();
  }
}
