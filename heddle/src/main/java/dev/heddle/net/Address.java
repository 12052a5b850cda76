package dev.heddle.net;

import dev.heddle.Go;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An address as a user spells it.
 *
 * @param host a name or a literal; empty for this machine
 * @param known the address itself, if it needs no lookup
 */
record Address(String host, int port, @Nullable SocketAddress known) {
  private static final String UNIX = "unix:";
  private static final Pattern IPV4 =
      Pattern.compile("((25[0-5]|2[0-4]\\d|[01]?\\d?\\d)(\\.(?!$)|$)){4}");
  private static final int LAST_PORT = 65535;

  /** Reads {@code HOST:PORT}, {@code [IPV6]:PORT}, {@code :PORT} or {@code unix:PATH}. */
  static Address parse(String text) {
    Objects.requireNonNull(text, "the address is null");
    if (text.startsWith(UNIX)) {
      String path =
          text.substring(text.startsWith(UNIX + "//") ? UNIX.length() + 2 : UNIX.length());
      if (path.isEmpty()) {
        throw malformed(text, "has no path");
      }
      return new Address("", -1, UnixDomainSocketAddress.of(path));
    }
    String bare = text.strip();
    if (bare.startsWith("tcp://") || bare.startsWith("udp://")) {
      bare = bare.substring("tcp://".length());
    }
    int colon = bare.lastIndexOf(':');
    if (colon < 0 || bare.endsWith("]")) {
      throw malformed(text, "has no port");
    }
    int port = parsePort(bare.substring(colon + 1));
    if (port < 0) {
      throw malformed(text, "needs a port from 0 to " + LAST_PORT);
    }
    String host = bare.substring(0, colon);
    if (host.isEmpty() || host.equals("*")) {
      return new Address("", port, null);
    }
    boolean bracketed = host.startsWith("[") && host.endsWith("]");
    if (!bracketed && host.contains(":")) {
      throw malformed(text, "has too many colons");
    }
    if (bracketed || IPV4.matcher(host).matches()) { // Neither is ever looked up.
      try {
        InetAddress literal = InetAddress.getByName(host);
        return new Address(literal.getHostAddress(), port, new InetSocketAddress(literal, port));
      } catch (UnknownHostException notLiteral) {
        throw malformed(text, "has no IPv6 address in its brackets");
      }
    }
    return new Address(host, port, null);
  }

  private static int parsePort(String digits) {
    try {
      int port = Integer.parseUnsignedInt(digits);
      return port <= LAST_PORT ? port : -1;
    } catch (NumberFormatException notNumber) {
      return -1;
    }
  }

  private static IllegalArgumentException malformed(String text, String fault) {
    return new IllegalArgumentException(
        "the address \"%s\" %s; write HOST:PORT, [IPV6]:PORT, :PORT or unix:PATH"
            .formatted(text, fault));
  }

  /** The one address to bind: every address for an empty host, and IPv4 for a name that has it. */
  SocketAddress toBind() throws UnknownHostException {
    if (known != null) {
      return known;
    }
    if (host.isEmpty()) {
      return new InetSocketAddress(port);
    }
    InetAddress[] all = Go.blocking(() -> InetAddress.getAllByName(host));
    return new InetSocketAddress(
        Stream.of(all).filter(Inet4Address.class::isInstance).findFirst().orElse(all[0]), port);
  }

  /** The same address as a destination, where no host and every host both mean this one. */
  Address toReach() {
    if (known instanceof InetSocketAddress internet && internet.getAddress().isAnyLocalAddress()) {
      return parse((internet.getAddress() instanceof Inet6Address ? "[::1]:" : ":") + port)
          .toReach();
    }
    return known == null && host.isEmpty()
        ? new Address(
            "localhost", port, new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
        : this;
  }

  /** An address as {@link #parse} reads it. */
  static String format(SocketAddress address) {
    if (!(address instanceof InetSocketAddress internet)) {
      return UNIX + address;
    }
    InetAddress host = internet.getAddress();
    String literal = host == null ? internet.getHostString() : host.getHostAddress();
    return (host instanceof Inet6Address ? "[" + literal + "]" : literal)
        + ":"
        + internet.getPort();
  }
}
