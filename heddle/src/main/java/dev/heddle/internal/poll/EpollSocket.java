package dev.heddle.internal.poll;

import static dev.heddle.internal.os.Syscall.CLOSE_ON_EXEC;
import static dev.heddle.internal.os.Syscall.NON_BLOCKING;
import static dev.heddle.internal.os.Syscall.word;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.MemorySegment.ofArray;

import dev.heddle.internal.os.Epoll;
import dev.heddle.internal.os.Errno;
import dev.heddle.internal.os.Sockaddr;
import dev.heddle.internal.os.SocketSetting;
import dev.heddle.internal.os.Syscall;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A Linux socket. It joins epoll at its first wait, so a connection that never waits never does.
 * Addresses are kept as the kernel's bytes, a third the size of the JDK's objects.
 */
final class EpollSocket extends Socket implements DescriptorTable.Entry {
  private static final int SOCK_STREAM = 1;
  private static final int SOCK_DGRAM = 2;
  private static final int SOL_SOCKET = 1;
  private static final int SO_ERROR = 4;
  private static final int IPPROTO_TCP = 6;
  private static final int IPPROTO_IPV6 = 41;
  private static final int IPV6_V6ONLY = 26;
  static final int MSG_NOSIGNAL = 0x4000;
  private static final int SHUT_WR = 1;
  private static final int SIOCINQ = 0x541b;
  private static final int SIOCOUTQ = 0x5411;
  private static final int SIOCOUTQNSD = 0x894b;

  /** After these a short read may leave something behind for which no event will come. */
  static final int UNUSUAL = Epoll.READ_HANG_UP | Epoll.HANG_UP | Epoll.ERROR | Epoll.PRIORITY;

  private final EpollPoller poller;
  private final Kind kind;
  private final byte family;

  /**
   * Whether a short read no longer shows that the kernel has no more. Set by the polling thread
   * before it signals, and never cleared.
   */
  private volatile boolean mustReadUntilEmpty;

  /** Whether the socket has joined epoll. Set by either lane's holder. */
  private volatile boolean registered;

  // Written before the socket is shared.
  private int descriptor;
  private byte @Nullable [] local;
  private byte @Nullable [] remote;

  /**
   * On a listener that is bound to every address, the local address of its last connection, and
   * otherwise null. Guarded by the reading lane.
   */
  private byte @Nullable [] lastAccepted;

  private EpollSocket(EpollPoller poller, Kind kind, int family) {
    this.poller = poller;
    this.kind = kind;
    this.family = (byte) family;
    // A read of a Unix socket stops short where a message carried descriptors.
    mustReadUntilEmpty = family == Sockaddr.UNIX;
  }

  static EpollSocket open(EpollPoller poller, Kind kind, StandardProtocolFamily protocol)
      throws IOException {
    int family =
        switch (protocol) {
          case INET -> Sockaddr.INET;
          case INET6 -> Sockaddr.INET6;
          case UNIX -> Sockaddr.UNIX;
        };
    int type = kind == Kind.DATAGRAM ? SOCK_DGRAM : SOCK_STREAM;
    var socket = new EpollSocket(poller, kind, family);
    int descriptor = Syscall.SOCKET.call(family, type | NON_BLOCKING | CLOSE_ON_EXEC);
    if (descriptor == Errno.EAFNOSUPPORT) {
      throw new UnsupportedOperationException(protocol + " is not available");
    }
    socket.descriptor = Errno.check(descriptor);
    if (family == Sockaddr.INET6) {
      // A system that refuses has IPv6 sockets for IPv6 alone, which still serves.
      socket.setOption(IPPROTO_IPV6, IPV6_V6ONLY, 0);
    }
    return socket;
  }

  @Override
  public void bind(SocketAddress address) throws IOException {
    int result = callWithAddress(Syscall.BIND, address);
    if (result == 0 && kind == Kind.LISTENER) {
      result = Syscall.LISTEN.call(descriptor, Integer.MAX_VALUE);
    }
    if (result < 0) {
      throw Errno.addressFailure(result);
    }
    local = askAddress(Syscall.GETSOCKNAME);
    if (kind == Kind.LISTENER) {
      if (address instanceof InetSocketAddress internet
          && internet.getAddress().isAnyLocalAddress()) {
        lastAccepted = local;
      }
    }
  }

  /** Linux gives a connection the options of its listener. */
  @Override
  public @Nullable Socket accept() throws IOException {
    // Made first, so that a full heap cannot leave a descriptor with no owner.
    var accepted = new EpollSocket(poller, Kind.STREAM, family);
    byte[] peer = Sockaddr.allocate(family);
    int[] size = {peer.length};
    MemorySegment flags = word(NON_BLOCKING | CLOSE_ON_EXEC);
    int result;
    do {
      result = Syscall.ACCEPT4.call(descriptor, ofArray(peer), ofArray(size), flags, NULL, NULL);
    } while (result == Errno.ECONNABORTED);
    if (result == Errno.EAGAIN) {
      return null;
    }
    accepted.descriptor = Errno.check(result);
    poller.addLease();
    try {
      accepted.remote = size[0] < peer.length ? Arrays.copyOf(peer, size[0]) : peer;
      accepted.local = addressReachedBy(accepted);
      return accepted;
    } catch (OutOfMemoryError full) {
      accepted.close();
      throw full;
    }
  }

  /** Connections that reached the same address share its bytes. */
  private byte @Nullable [] addressReachedBy(EpollSocket accepted) {
    if (lastAccepted == null) {
      return local;
    }
    byte[] reached = accepted.askAddress(Syscall.GETSOCKNAME);
    if (reached != null && !Arrays.equals(reached, lastAccepted)) {
      lastAccepted = reached;
    }
    return lastAccepted;
  }

  @Override
  public void connect(SocketAddress address) throws IOException {
    int result = callWithAddress(Syscall.CONNECT, address);
    if (result < 0 && result != Errno.EINPROGRESS) {
      throw Errno.addressFailure(result);
    }
  }

  @Override
  public boolean finishConnect() throws IOException {
    remote = askAddress(Syscall.GETPEERNAME);
    if (remote != null) {
      local = askAddress(Syscall.GETSOCKNAME);
      return true;
    }
    int error = -getOption(SOL_SOCKET, SO_ERROR);
    if (error < 0) {
      throw Errno.addressFailure(error);
    }
    return false;
  }

  private int callWithAddress(Syscall call, SocketAddress address) throws IOException {
    byte[] encoded = Sockaddr.encode(address, family);
    return call.call(descriptor, ofArray(encoded), word(encoded.length));
  }

  private byte @Nullable [] askAddress(Syscall call) {
    byte[] address = Sockaddr.allocate(family);
    int[] size = {address.length};
    return call.call(descriptor, ofArray(address), ofArray(size)) < 0 ? null : address;
  }

  @Override
  int receive(ByteBuffer target, int count) throws IOException {
    int result = advance(target, Syscall.RECVFROM.transfer(descriptor, target, count, 0));
    return result == 0 ? -1 : Math.max(result, 0);
  }

  @Override
  int send(ByteBuffer source, int count) throws IOException {
    int result = Syscall.SENDTO.transfer(descriptor, source, count, MSG_NOSIGNAL);
    return Math.max(advance(source, result), 0);
  }

  @Override
  public @Nullable SocketAddress receiveFrom(ByteBuffer target) throws IOException {
    byte[] source = Sockaddr.allocate(family);
    MemorySegment size = ofArray(new int[] {source.length});
    return exchange(Syscall.RECVFROM, target, source, size) ? Sockaddr.decode(source) : null;
  }

  @Override
  public boolean sendTo(ByteBuffer source, SocketAddress target) throws IOException {
    byte[] address = Sockaddr.encode(target, family);
    return exchange(Syscall.SENDTO, source, address, word(address.length));
  }

  /** Moves one datagram, unless that would have to wait. */
  private boolean exchange(Syscall call, ByteBuffer buffer, byte[] address, MemorySegment size)
      throws IOException {
    MemorySegment bytes = MemorySegment.ofBuffer(buffer);
    int result =
        call.call(descriptor, bytes, word(buffer.remaining()), NULL, ofArray(address), size);
    return advance(buffer, result) >= 0;
  }

  /** Takes the result of moving bytes, and returns their number or {@code EAGAIN}. */
  private int advance(ByteBuffer buffer, int result) throws IOException {
    if (result >= 0) {
      buffer.position(buffer.position() + result);
    } else if (result != Errno.EAGAIN) {
      throw failure(result);
    }
    return result;
  }

  private IOException failure(int error) {
    if (kind != Kind.DATAGRAM) {
      return Errno.failure(error);
    }
    return error == Errno.ECONNREFUSED
        ? new PortUnreachableException(Errno.message(error))
        : Errno.addressFailure(error);
  }

  @Override
  public FileSource openFile(Path file) throws IOException {
    return new LinuxFileSource(file, descriptor);
  }

  @Override
  int unsentBytes() {
    return queueLength(SIOCOUTQNSD);
  }

  /** TCP counts the stream's end as a byte. What a Unix socket counts is already with its peer. */
  @Override
  public int unacknowledgedBytes() {
    return family == Sockaddr.UNIX ? 0 : Math.max(queueLength(SIOCOUTQ) - 1, 0);
  }

  @Override
  boolean hasInput() {
    return queueLength(SIOCINQ) > 0;
  }

  /** The length of one of the kernel's queues, or zero if the socket has no such queue. */
  private int queueLength(int request) {
    var length = new int[1];
    Syscall.IOCTL.call(descriptor, word(request), ofArray(length));
    return length[0];
  }

  @Override
  public void shutdownOutput() throws IOException {
    int result = Syscall.SHUTDOWN.call(descriptor, SHUT_WR);
    if (result != Errno.ENOTCONN) {
      Errno.check(result);
    }
  }

  @Override
  public boolean set(SocketSetting setting, int value) throws IOException {
    if (!has(setting)) {
      return false;
    }
    Errno.check(
        setting == SocketSetting.SO_LINGER
            ? setOption(setting.level, setting.number, 1, value)
            : setOption(setting.level, setting.number, value));
    return true;
  }

  @Override
  public int get(SocketSetting setting) throws IOException {
    if (!has(setting)) {
      return -1;
    }
    int value = getOption(setting.level, setting.number);
    // Linux doubles a buffer's size to make room for its own records, and the JDK halves it again.
    boolean doubled = setting == SocketSetting.SO_RCVBUF || setting == SocketSetting.SO_SNDBUF;
    return doubled ? value / 2 : value;
  }

  private boolean has(SocketSetting setting) {
    return setting.level != IPPROTO_TCP || (family != Sockaddr.UNIX && kind != Kind.DATAGRAM);
  }

  private int setOption(int level, int number, int... value) {
    MemorySegment size = word((long) value.length * Integer.BYTES);
    return Syscall.SETSOCKOPT.call(
        descriptor, word(level), word(number), ofArray(value), size, NULL);
  }

  private int getOption(int level, int number) throws IOException {
    var value = new int[1];
    MemorySegment size = ofArray(new int[] {Integer.BYTES});
    Errno.check(
        Syscall.GETSOCKOPT.call(descriptor, word(level), word(number), ofArray(value), size, NULL));
    return value[0];
  }

  @Override
  public @Nullable SocketAddress localAddress() {
    return local == null ? null : Sockaddr.decode(local);
  }

  @Override
  public @Nullable SocketAddress remoteAddress() {
    return remote == null ? null : Sockaddr.decode(remote);
  }

  @Override
  boolean signalsAfterShortRead() {
    return !mustReadUntilEmpty;
  }

  @Override
  SocketPoller poller() {
    return poller;
  }

  /** Both lanes may get here at once: adding twice is harmless. */
  @Override
  void arm(Lane lane) throws IOException {
    if (!registered) {
      DescriptorTable.replace(descriptor, DescriptorTable.get(descriptor), this);
      Errno.check(poller.epoll.add(descriptor));
      registered = true;
    }
  }

  @Override
  public @Nullable PollSlot onEvent(int flags) {
    if ((flags & UNUSUAL) != 0) {
      mustReadUntilEmpty = true;
    }
    return EpollPoller.signal(flags, reading, writing);
  }

  @Override
  void destroy() {
    // Left to the close, removal could be finished later by a poll, with the address still bound.
    if (DescriptorTable.replace(descriptor, this, null)) {
      poller.epoll.remove(descriptor);
    }
    Syscall.CLOSE.call(descriptor, 0);
    destroyed();
  }
}
