package dev.heddle.benchmarks.preemption;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Keeps a socket server saturated with long requests, from clients that each await an answer. */
public final class Saturation {
  private static final Duration LENGTH = Duration.ofSeconds(10);
  private static final Duration THINKING = Duration.ofMillis(50);

  private Saturation() {}

  /**
   * The arguments are a {@link Work}, its size, and the number of clients. It prints a line with
   * the answers in a second, and one with the longest wait for an answer in milliseconds.
   */
  public static void main(String[] arguments) throws Exception {
    Runnable work = Work.valueOf(arguments[0]).ofSize(Integer.parseInt(arguments[1]));
    var clients = new ArrayList<Callable<LongSummaryStatistics>>();
    try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        var threads = Executors.newCachedThreadPool()) {
      while (clients.size() < Integer.parseInt(arguments[2])) {
        var client = new Socket(listener.getInetAddress(), listener.getLocalPort());
        Socket served = listener.accept();
        Thread.startVirtualThread(() -> serve(served, work));
        clients.add(() -> keepAsking(client));
      }
      threads.invokeAll(clients); // A warm-up.
      var waits = new LongSummaryStatistics();
      long start = System.nanoTime();
      for (Future<LongSummaryStatistics> client : threads.invokeAll(clients)) {
        waits.combine(client.get());
      }
      System.out.println(waits.getCount() * 1e9 / (System.nanoTime() - start));
      System.out.println(waits.getMax() / 1e6);
    }
  }

  private static void serve(Socket socket, Runnable work) {
    try (socket) {
      for (var request = new byte[64]; socket.getInputStream().read(request) > 0; ) {
        work.run();
        socket.getOutputStream().write(1);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static LongSummaryStatistics keepAsking(Socket socket) throws Exception {
    var waits = new LongSummaryStatistics();
    long end = System.nanoTime() + LENGTH.toNanos();
    for (long sent; (sent = System.nanoTime()) < end; Thread.sleep(THINKING)) {
      socket.getOutputStream().write(1);
      if (socket.getInputStream().read() != 1) {
        throw new IOException("the server did not answer");
      }
      waits.accept(System.nanoTime() - sent);
    }
    return waits;
  }
}
