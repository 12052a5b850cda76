package dev.heddle.internal.os;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;

/** Converts between the JDK's socket addresses and the bytes of Linux's {@code struct sockaddr}. */
public final class Sockaddr {
  public static final int UNIX = 1;
  public static final int INET = 2;
  public static final int INET6 = 10;

  private static final int UNIX_SIZE = 110;
  private static final int INET_SIZE = 16;
  private static final int INET6_SIZE = 28;

  // Offsets. Each structure starts with the family, in the machine's byte order.
  private static final int PATH = 2;
  private static final int PORT = 2;
  private static final int INET_HOST = 4;
  private static final int INET6_HOST = 8;
  private static final int INET6_SCOPE = 24;

  private static final Charset FILE_NAMES = Charset.forName(System.getProperty("sun.jnu.encoding"));

  private Sockaddr() {}

  /** Room for any address of {@code family}. */
  public static byte[] allocate(int family) {
    return new byte[family == INET ? INET_SIZE : family == INET6 ? INET6_SIZE : UNIX_SIZE];
  }

  /** The bytes of {@code address} for a socket of {@code family}. IPv6 can carry IPv4. */
  public static byte[] encode(SocketAddress address, int family) throws SocketException {
    if ((address instanceof UnixDomainSocketAddress) != (family == UNIX)) {
      throw new UnsupportedAddressTypeException();
    }
    byte[] encoded = allocate(family);
    ByteBuffer fields = inMachineOrder(encoded).putShort(0, (short) family);
    if (address instanceof UnixDomainSocketAddress unix) {
      byte[] path = nameOf(unix.getPath());
      if (path.length > UNIX_SIZE - PATH) {
        throw new SocketException("Unix domain path too long");
      }
      fields.put(PATH, path);
      return encoded;
    }
    var internet = (InetSocketAddress) address;
    InetAddress host = internet.getAddress();
    ByteBuffer.wrap(encoded).putShort(PORT, (short) internet.getPort());
    if (host.isAnyLocalAddress()) {
      return encoded;
    }
    if (host instanceof Inet6Address six) {
      if (family != INET6) {
        throw new UnsupportedAddressTypeException();
      }
      fields.put(INET6_HOST, six.getAddress()).putInt(INET6_SCOPE, six.getScopeId());
    } else if (family == INET6) {
      fields.putShort(INET6_HOST + 10, (short) -1).put(INET6_HOST + 12, host.getAddress());
    } else {
      fields.put(INET_HOST, host.getAddress());
    }
    return encoded;
  }

  /** The address that {@code encoded} holds. */
  public static SocketAddress decode(byte[] encoded) {
    ByteBuffer fields = inMachineOrder(encoded);
    int family = fields.getShort(0);
    if (family == UNIX) {
      int end = PATH;
      while (end < encoded.length && encoded[end] != 0) {
        end++;
      }
      return UnixDomainSocketAddress.of(new String(encoded, PATH, end - PATH, FILE_NAMES));
    }
    int scope = family == INET6 ? fields.getInt(INET6_SCOPE) : 0;
    byte[] host =
        family == INET6
            ? Arrays.copyOfRange(encoded, INET6_HOST, INET6_SCOPE)
            : Arrays.copyOfRange(encoded, INET_HOST, INET_HOST + 4);
    try {
      return new InetSocketAddress(
          scope == 0
              ? InetAddress.getByAddress(host)
              : Inet6Address.getByAddress(null, host, scope),
          ByteBuffer.wrap(encoded).getChar(PORT));
    } catch (UnknownHostException wrongLength) {
      throw new AssertionError(wrongLength);
    }
  }

  /** A file's name as a C string. */
  public static byte[] nameOf(Path path) {
    return (path + "\0").getBytes(FILE_NAMES);
  }

  private static ByteBuffer inMachineOrder(byte[] encoded) {
    return ByteBuffer.wrap(encoded).order(ByteOrder.nativeOrder());
  }
}
