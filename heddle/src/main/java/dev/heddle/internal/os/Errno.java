package dev.heddle.internal.os;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.heddle.internal.jdk.JdkThreads;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;

/** Linux's error numbers, negated as {@link Syscall} returns them, and the JDK's types for them. */
public final class Errno {
  public static final int ENOENT = -2;
  public static final int EINTR = -4;
  public static final int EIO = -5;
  public static final int EAGAIN = -11;
  public static final int EACCES = -13;
  public static final int EEXIST = -17;
  public static final int EINVAL = -22;
  public static final int ENOSYS = -38;
  public static final int EAFNOSUPPORT = -97;
  public static final int EADDRINUSE = -98;
  public static final int EADDRNOTAVAIL = -99;
  public static final int ECONNABORTED = -103;
  public static final int ECONNRESET = -104;
  public static final int ENOTCONN = -107;
  public static final int ETIMEDOUT = -110;
  public static final int ECONNREFUSED = -111;
  public static final int EHOSTUNREACH = -113;
  public static final int EINPROGRESS = -115;

  private Errno() {}

  /** Returns the result of a call on a socket, unless it is an error. */
  public static int check(int result) throws IOException {
    if (result < 0) {
      throw failure(result);
    }
    return result;
  }

  /**
   * The exception for a failed call on a socket. It has no special type, since programs take those
   * to mean that no connection was made, and so that nothing was sent.
   */
  public static IOException failure(int error) {
    return new SocketException(message(error));
  }

  /** The exception for a failure to bind, to connect, or to move a datagram. */
  public static IOException addressFailure(int error) {
    return switch (error) {
      case EADDRINUSE, EADDRNOTAVAIL, EACCES -> new BindException(message(error));
      case ECONNREFUSED, ETIMEDOUT, ENOTCONN -> new ConnectException(message(error));
      case EHOSTUNREACH -> new NoRouteToHostException(message(error));
      default -> failure(error);
    };
  }

  /** The C library's words for {@code error}. */
  public static String message(int error) {
    try {
      var text = (MemorySegment) Linked.STRERROR.invokeExact(-error);
      return text.reinterpret(Integer.MAX_VALUE).getString(0);
    } catch (Throwable failure) {
      throw JdkThreads.rethrow(failure);
    }
  }

  private static final class Linked {
    static final MethodHandle STRERROR =
        Linker.nativeLinker()
            .downcallHandle(NativeCalls.find("strerror"), FunctionDescriptor.of(ADDRESS, JAVA_INT));
  }
}
