package dev.heddle.agent.harm;

import dev.heddle.testing.Work;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** A crowd that is held back does not take unrelated threads into its queue. */
class WokenCrowdIT {
  private static final int CONNECTIONS = 150;
  private static final int HOGS = 100;

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      var clients = new ArrayList<Socket>();
      var served = new ArrayList<Socket>();
      try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        for (int index = 0; index < CONNECTIONS; index++) {
          clients.add(new Socket(listener.getInetAddress(), listener.getLocalPort()));
          served.add(listener.accept());
        }
      }
      Work.sink = Work.RECURSION.once();
      Crowd crowd =
          Crowd.start(
              CONNECTIONS,
              index -> {
                Work.sink = served.get(index).getInputStream().read();
                Work.recurse(Duration.ofMillis(40));
              });
      Thread.sleep(600);
      Heartbeat sleeper = Heartbeat.sleeper();
      long start = System.nanoTime();
      for (Socket client : clients) {
        client.getOutputStream().write(1);
      }
      crowd.join();
      Figures.print("longest gap", sleeper.longestGapMillis());
      Figures.print("all requests", Duration.ofNanos(System.nanoTime() - start).toMillis());
    }
  }

  @Test
  @EnabledForJreRange(minVersion = 25) // Earlier, nothing is paused.
  void aSleeperStaysPromptBesideRequestsThatArriveTogether() throws Exception {
    Figures figures = Figures.of(Figures.twoProcessors(), Program.class);
    figures.assertFigure("longest gap").isLessThan(figures.get("all requests") / 4);
  }

  /** Hogs that a latch releases while others, which were started, fill the processors. */
  static final class ReleasedHogs {
    public static void main(String[] arguments) throws Exception {
      Work.sink = Work.LOOP.once();
      var release = new CountDownLatch(1);
      var begun = new CountDownLatch(HOGS);
      Crowd.start(
          HOGS,
          unused -> {
            release.await();
            begun.countDown();
            Work.forever();
          });
      var ticks = new LinkedTransferQueue<String>();
      var unusedTicker =
          Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform().daemon().factory())
              .scheduleWithFixedDelay(() -> ticks.tryTransfer("tick"), 0, 2, TimeUnit.MILLISECONDS);
      Thread.sleep(600);
      Crowd.start(HOGS, unused -> Work.forever());
      Thread.sleep(500);
      Heartbeat consumer = Heartbeat.start(Thread.ofVirtual(), ticks::take);
      Thread.sleep(100);
      release.countDown();
      var unusedOutcome = begun.await(8, TimeUnit.SECONDS);
      Figures.print("not begun", begun.getCount());
      Figures.print("longest gap", consumer.longestGapMillis());
    }
  }

  @Test
  void aThreadThatWaitsOnSomethingElseStaysPromptBesideHogsThatALatchReleases() throws Exception {
    Figures figures = Figures.of(Figures.twoProcessors(), ReleasedHogs.class);
    figures.assertFigure("longest gap").isLessThan(300);
    figures.assertFigure("not begun").isZero();
  }
}
