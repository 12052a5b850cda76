package dev.heddle.benchmarks.mixed;

import dev.heddle.benchmarks.preemption.Work;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;

/**
 * A server with a thread for each connection, which speaks the protocol of {@code
 * benchmarks/go/mixed.go}. It prints its port, and ends with its input.
 */
public final class MixedServer {
  private static final Map<Long, Runnable> TASKS = new ConcurrentHashMap<>();

  private MixedServer() {}

  /** The argument is {@code virtual} or {@code platform}. */
  public static void main(String[] arguments) throws IOException {
    ThreadFactory threads =
        (arguments[0].equals("virtual") ? Thread.ofVirtual() : Thread.ofPlatform().daemon())
            .factory();
    var listener = new ServerSocket(0, 4096, InetAddress.getLoopbackAddress());
    threads.newThread(() -> accept(listener, threads)).start();
    System.out.println(listener.getLocalPort());
    System.in.transferTo(OutputStream.nullOutputStream());
  }

  private static void accept(ServerSocket listener, ThreadFactory threads) {
    try {
      while (true) {
        Socket socket = listener.accept();
        threads.newThread(() -> answer(socket)).start();
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static void answer(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      var requests = new DataInputStream(socket.getInputStream());
      OutputStream replies = socket.getOutputStream();
      for (var reply = new byte[1]; ; replies.write(reply)) {
        TASKS.computeIfAbsent(requests.readLong(), MixedServer::task).run();
      }
    } catch (IOException ended) {
      // The load ends its connections with a reset.
    }
  }

  @SuppressWarnings("EnumOrdinal") // The load has the same enum.
  private static Runnable task(long request) {
    return Work.values()[(int) (request >>> 32)].ofSize((int) request);
  }
}
