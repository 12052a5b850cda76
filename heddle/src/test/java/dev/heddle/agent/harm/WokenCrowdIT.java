package dev.heddle.agent.harm;

import dev.heddle.testing.Work;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

/** A crowd that is held back does not take an unrelated sleeper into its queue. */
class WokenCrowdIT {
  private static final int CONNECTIONS = 150;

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
}
