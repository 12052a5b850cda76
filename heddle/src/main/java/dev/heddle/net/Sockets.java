package dev.heddle.net;

import static java.net.StandardProtocolFamily.INET;
import static java.net.StandardProtocolFamily.INET6;
import static java.net.StandardProtocolFamily.UNIX;

import dev.heddle.internal.config.Settings;
import dev.heddle.internal.os.SocketSetting;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.poll.SocketPoller;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Timers;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Opens sockets on the caller's scheduler, sets their options, and words their failures. */
final class Sockets {
  private Sockets() {}

  /** A socket that can be bound or connected to {@code address}. Every address means both kinds. */
  static Socket open(Socket.Kind kind, SocketAddress address) throws IOException {
    SchedulerCore core = SchedulerCore.current();
    boolean epoll = core.settings().poller() == Settings.PollerKind.EPOLL;
    var poller = (SocketPoller) core.leasePoller(() -> SocketPoller.open(epoll, Timers::start));
    try {
      return open(poller, kind, address);
    } catch (IOException | RuntimeException | Error failure) {
      poller.release();
      throw failure;
    }
  }

  private static Socket open(SocketPoller poller, Socket.Kind kind, SocketAddress address)
      throws IOException {
    if (!(address instanceof InetSocketAddress internet)) {
      return poller.openSocket(kind, UNIX);
    }
    boolean everyAddress = internet.getAddress().isAnyLocalAddress();
    if (everyAddress || internet.getAddress() instanceof Inet6Address) {
      try {
        if (isIpv4Only()) {
          throw new UnsupportedOperationException("java.net.preferIPv4Stack is set");
        }
        return poller.openSocket(kind, INET6);
      } catch (UnsupportedOperationException absent) {
        if (!everyAddress) {
          throw new SocketException("IPv6 is not available: " + absent.getMessage(), absent);
        }
      }
    }
    return poller.openSocket(kind, INET);
  }

  private static boolean isIpv4Only() {
    return Boolean.getBoolean("java.net.preferIPv4Stack");
  }

  /** A listener or a datagram socket, bound to {@code address}. */
  static Socket bind(Socket.Kind kind, SocketAddress address, Map<SocketOption<?>, ?> options)
      throws IOException {
    Socket socket = null;
    try {
      socket = open(kind, address);
      if (kind == Socket.Kind.LISTENER && address instanceof InetSocketAddress) {
        socket.set(SocketSetting.SO_REUSEADDR, 1);
        socket.useStreamDefaults();
      }
      setAll(socket, options);
      socket.bind(address);
      Socket bound = socket;
      socket = null;
      return bound;
    } catch (IOException failure) {
      throw describe(failure, "listen", address, null);
    } finally {
      if (socket != null) {
        socket.close();
      }
    }
  }

  static void setAll(Socket socket, Map<SocketOption<?>, ?> options) throws IOException {
    for (var option : options.entrySet()) {
      set(socket, option.getKey(), option.getValue());
    }
  }

  static void set(Socket socket, SocketOption<?> option, Object value) throws IOException {
    if (!socket.set(setting(option), encode(option, value))) {
      throw unsupported(option);
    }
  }

  static <T> T get(Socket socket, SocketOption<T> option) throws IOException {
    int value = socket.get(setting(option));
    if (value < 0) {
      throw unsupported(option);
    }
    return option.type().cast(option.type() == Boolean.class ? (Object) (value != 0) : value);
  }

  /** Refuses what no socket would accept. */
  static void check(SocketOption<?> option, Object value) {
    var unused = setting(option);
    var unusedValue = encode(option, value);
  }

  /** Lingering is left out, since it would make {@code close} block a carrier. */
  private static SocketSetting setting(SocketOption<?> option) {
    for (SocketSetting setting : SocketSetting.values()) {
      if (setting != SocketSetting.SO_LINGER && setting.name().equals(option.name())) {
        return setting;
      }
    }
    throw unsupported(option);
  }

  private static int encode(SocketOption<?> option, Object value) {
    if (option.type().isInstance(Objects.requireNonNull(value, "the value is null"))) {
      if (value instanceof Boolean on) {
        return on ? 1 : 0;
      }
      if (value instanceof Integer number && number >= 0) {
        return number;
      }
    }
    throw new IllegalArgumentException(option.name() + " cannot be " + value);
  }

  private static UnsupportedOperationException unsupported(SocketOption<?> option) {
    return new UnsupportedOperationException(option.name() + " is not supported on this socket");
  }

  /** A failure of the same kind that names the operation and the addresses, if it is a socket's. */
  static IOException describe(
      IOException failure,
      String operation,
      @Nullable SocketAddress local,
      @Nullable SocketAddress remote) {
    // The JDK's channels report most errors as a bare IOException.
    if (!(failure instanceof SocketException
        || failure instanceof SocketTimeoutException
        || failure.getClass() == IOException.class)) {
      return failure;
    }
    String from = local == null ? "" : Address.format(local);
    String to = remote == null ? "" : Address.format(remote);
    String arrow = local == null || remote == null ? "" : " -> ";
    String message = operation + " " + from + arrow + to + ": " + failure.getMessage();
    IOException described = ofSameKind(failure, message);
    described.initCause(failure.getCause());
    return described;
  }

  /** A switch on types is linked at its first use, and fails for good if the heap is full then. */
  @SuppressWarnings("IfChainToSwitch")
  private static IOException ofSameKind(IOException failure, String message) {
    if (failure instanceof SocketTimeoutException) {
      return new SocketTimeoutException(message);
    } else if (failure instanceof BindException) {
      return new BindException(message);
    } else if (failure instanceof ConnectException) {
      return new ConnectException(message);
    } else if (failure instanceof NoRouteToHostException) {
      return new NoRouteToHostException(message);
    } else if (failure instanceof PortUnreachableException) {
      return new PortUnreachableException(message);
    }
    return new SocketException(message);
  }
}
