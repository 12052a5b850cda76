package dev.heddle.net;

import dev.heddle.Call;
import dev.heddle.Go;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.poll.Socket;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One dial, from a name to a connected socket. Every wait in it ends on an interrupt. */
final class Dial {
  private static final long SHORTEST_SHARE_NANOS = 2_000_000_000;
  private static final int PORT_RETRIES = 2;

  private final Dialer dialer;

  /** When the caller's context will interrupt the dial. */
  private final long deadline;

  Dial(Dialer dialer, @Nullable Instant deadline) {
    this.dialer = dialer;
    this.deadline = Endpoint.deadlineOf(deadline);
  }

  Socket connect(Address target) throws IOException {
    if (target.known() != null) {
      return inTurn(List.of(target.known()));
    }
    List<InetAddress> hosts = lookUp(target.host());
    if (hosts.isEmpty()) {
      throw new UnknownHostException(target.host() + " has no address");
    }
    var leading = new ArrayList<SocketAddress>();
    var others = new ArrayList<SocketAddress>();
    for (InetAddress host : hosts) {
      boolean sameFamily = host.getClass() == hosts.getFirst().getClass();
      (sameFamily ? leading : others).add(new InetSocketAddress(host, target.port()));
    }
    return others.isEmpty() ? inTurn(leading) : new Race().run(leading, others);
  }

  /** The system's lookup cannot be interrupted, so it is left to finish on its own goroutine. */
  private List<InetAddress> lookUp(String host) throws IOException {
    var found = new CompletableFuture<List<InetAddress>>();
    Thread lookup =
        Go.go(
            () -> {
              try {
                found.complete(List.copyOf(Go.blocking(() -> dialer.resolver.resolve(host))));
              } catch (IOException | RuntimeException | Error failure) {
                found.completeExceptionally(failure);
              }
            });
    try {
      return await(found);
    } finally {
      lookup.interrupt();
    }
  }

  private static <T> T await(CompletableFuture<T> result) throws IOException {
    try {
      return result.get();
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw new ClosedByInterruptException();
    } catch (ExecutionException failed) {
      throw JdkThreads.<IOException>rethrow(Objects.requireNonNull(failed.getCause()));
    }
  }

  /** Tries each address until one connects, and otherwise throws the first failure. */
  private Socket inTurn(List<SocketAddress> addresses) throws IOException {
    IOException first = null;
    for (int index = 0; index < addresses.size(); index++) {
      SocketAddress address = addresses.get(index);
      try {
        return connectWithRetries(address, share(addresses.size() - index));
      } catch (ClosedByInterruptException interrupted) {
        throw interrupted;
      } catch (IOException failure) {
        IOException described = Sockets.describe(failure, "dial", null, address);
        if (first == null) {
          first = described;
        } else {
          first.addSuppressed(described);
        }
      }
    }
    throw Objects.requireNonNull(first);
  }

  /** The deadline for one of {@code remaining} addresses. */
  private long share(int remaining) {
    return deadline == Clock.NEVER || remaining == 1
        ? Clock.NEVER
        : Clock.after(Math.max((deadline - Clock.now()) / remaining, SHORTEST_SHARE_NANOS));
  }

  /** The system may pick a local port that is taken, or that makes the socket its own peer. */
  private Socket connectWithRetries(SocketAddress address, long due) throws IOException {
    for (int retries = 0; ; retries++) {
      try {
        Socket socket = connectOnce(address, due);
        if (!(address instanceof InetSocketAddress) || !address.equals(socket.localAddress())) {
          return socket;
        }
        socket.close();
        if (retries == PORT_RETRIES) {
          throw new ConnectException("Connection refused");
        }
      } catch (BindException noPort) {
        if (retries == PORT_RETRIES) {
          throw noPort;
        }
      }
    }
  }

  private Socket connectOnce(SocketAddress address, long due) throws IOException {
    Socket socket = Sockets.open(Socket.Kind.STREAM, address);
    // Nobody else knows the socket yet, so it is used without its lanes.
    try {
      socket.check(socket.writing);
      socket.useStreamDefaults();
      Sockets.setAll(socket, dialer.options);
      if (dialer.localAddress != null) {
        socket.bind(dialer.localAddress);
      }
      socket.writing.setDeadline(due);
      socket.connect(address);
      while (!socket.finishConnect()) {
        socket.await(socket.writing);
      }
      socket.writing.setDeadline(Clock.NEVER);
      return socket;
    } catch (UnsupportedAddressTypeException mismatch) {
      socket.close();
      throw new BindException("the local address is of another family");
    } catch (IOException | RuntimeException | Error failure) {
      socket.close();
      throw failure;
    }
  }

  /** Two address families, each on its own goroutine. A connection that comes second is closed. */
  private final class Race {
    private final CompletableFuture<Socket> winner = new CompletableFuture<>();
    private final CountDownLatch leaderFailed = new CountDownLatch(1);
    private final AtomicReference<@Nullable Throwable> leadingFailure = new AtomicReference<>();
    private final AtomicInteger running = new AtomicInteger(2);

    Socket run(List<SocketAddress> leading, List<SocketAddress> others) throws IOException {
      Thread leader = Go.go(() -> enter(true, () -> inTurn(leading)));
      Thread follower = Go.go(() -> enter(false, () -> afterDelay(others)));
      try {
        return await(winner);
      } catch (ClosedByInterruptException interrupted) {
        if (!winner.completeExceptionally(interrupted) && !winner.isCompletedExceptionally()) {
          winner.resultNow().close();
        }
        throw interrupted;
      } finally {
        leader.interrupt();
        follower.interrupt();
      }
    }

    private Socket afterDelay(List<SocketAddress> others) throws IOException, InterruptedException {
      var unused =
          leaderFailed.await(
              TimeUnit.NANOSECONDS.convert(dialer.fallbackDelay), TimeUnit.NANOSECONDS);
      return inTurn(others);
    }

    private void enter(boolean leads, Call<Socket, Exception> attempt) {
      try {
        Socket socket = attempt.call();
        if (!winner.complete(socket)) {
          socket.close();
        }
      } catch (Exception | Error failure) {
        if (leads) {
          leadingFailure.set(failure);
          leaderFailed.countDown();
        }
        if (running.decrementAndGet() == 0) {
          winner.completeExceptionally(Objects.requireNonNull(leadingFailure.get()));
        }
      }
    }
  }
}
