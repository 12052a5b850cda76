package dev.heddle.agent.harm;

import dev.heddle.testing.Work;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients whose requests were held back are answered, although others keep a server saturated. */
class PassedBurstIT {
  private static final int CLIENTS = 60;
  private static final int ANSWERS = 15 * CLIENTS;

  static final class Program {
    private static final AtomicInteger ANSWERED = new AtomicInteger();
    private static final AtomicInteger MOST_MEANWHILE = new AtomicInteger();

    public static void main(String[] arguments) throws Exception {
      Crowd.start(1, unused -> Work.compute(Duration.ofMillis(150))).join();
      var clients = new ArrayList<Callable<Void>>();
      try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
          var dispatcher = Executors.newSingleThreadExecutor();
          var threads = Executors.newCachedThreadPool()) {
        for (int index = 0; index < CLIENTS; index++) {
          Callable<?> request =
              arguments[0].equals("sockets") ? overASocket(listener) : onANewThread(dispatcher);
          clients.add(() -> keepAsking(request));
        }
        Thread.sleep(600);
        for (var client : threads.invokeAll(clients)) {
          client.get();
        }
      }
      Figures.print("most answers during one request", MOST_MEANWHILE.get());
    }

    private static void serve() {
      Work.compute(Duration.ofMillis(8));
    }

    private static Callable<?> overASocket(ServerSocket listener) throws IOException {
      var client = new Socket(listener.getInetAddress(), listener.getLocalPort());
      Socket served = listener.accept();
      Crowd.start(
          1,
          unused -> {
            while (served.getInputStream().read(new byte[64]) > 0) {
              serve();
              served.getOutputStream().write(1);
            }
          });
      return () -> {
        client.getOutputStream().write(1);
        return client.getInputStream().read();
      };
    }

    private static Callable<?> onANewThread(ExecutorService dispatcher) {
      return () -> {
        Thread handler = dispatcher.submit(() -> Thread.startVirtualThread(Program::serve)).get();
        handler.join();
        return handler;
      };
    }

    private static Void keepAsking(Callable<?> request) throws Exception {
      for (int before; (before = ANSWERED.get()) < ANSWERS; Thread.sleep(40)) {
        request.call();
        MOST_MEANWHILE.accumulateAndGet(ANSWERED.getAndIncrement() - before, Math::max);
      }
      return null;
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"sockets", "threads"})
  void noRequestWaitsForMoreThanAFewRoundsOfTheOthers(String arrival) throws Exception {
    Figures.of(Figures.twoProcessors(), Program.class, arrival)
        .assertFigure("most answers during one request")
        .isLessThan(8 * CLIENTS);
  }

  /** A latch shows its waiters one at a time, so at many moments none seems to be held back. */
  static final class Latch {
    public static void main(String[] arguments) throws Exception {
      Crowd.start(1, unused -> Work.compute(Duration.ofMillis(150))).join();
      var release = new CountDownLatch(1);
      Crowd waiters =
          Crowd.start(
              1_500,
              unused -> {
                release.await();
                Work.compute(Duration.ofMillis(1));
              });
      Thread.sleep(600);
      release.countDown();
      var answered = new AtomicInteger();
      Crowd.start(
          6,
          unused -> {
            while (true) {
              Crowd.start(1, index -> Work.compute(Duration.ofMillis(80))).join();
              answered.incrementAndGet();
            }
          });
      waiters.join();
      Figures.print("answers meanwhile", answered.get());
    }
  }

  @Test
  void aLatchsWaitersGetTheirShareBesideLaterLongRequests() throws Exception {
    // An equal share would make it 19.
    Figures.of(Figures.twoProcessors(), Latch.class)
        .assertFigure("answers meanwhile")
        .isLessThan(100);
  }
}
