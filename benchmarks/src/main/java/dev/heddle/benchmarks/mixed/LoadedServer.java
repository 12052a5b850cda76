package dev.heddle.benchmarks.mixed;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.preemption.Work;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A server in a process of its own, with a {@link Mix} that is calibrated against it. */
final class LoadedServer implements AutoCloseable {
  private static final int CORRECTIONS = 6;
  private static final int FEWEST_SAMPLES = 3;
  private static final long CORRECTION_NANOS = 30_000_000;

  /** Where the server and its load run, and how the load then waits. */
  enum Placement {
    PINNED("spin"),
    UNPINNED("sleep"),
    NEW_CONNECTIONS("connect");

    private final String loadMode;

    Placement(String loadMode) {
      this.loadMode = loadMode;
    }
  }

  private final Placement placement;
  private final Process process;
  private final int port;
  private final List<String> classes = new ArrayList<>();

  LoadedServer(Contender server, Placement placement) throws IOException {
    this.placement = placement;
    process = (placement == Placement.PINNED ? server.pinnedTo(0) : server).start();
    port = Integer.parseInt(process.inputReader().readLine());
  }

  /** Finds the sizes of work that take this server as long as the mix says. */
  void calibrate(Mix mix) throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      classes.clear();
      classes.add(describe(socket, Work.LOOP, Mix.SHORT_MILLIS, 0));
      for (Mix.Share share : mix.longer()) {
        classes.add(describe(socket, mix.work(), share.millis(), share.percent() / 100));
      }
    }
  }

  /**
   * Work that is briefer than a millisecond would be lost in the round trip, and is scaled down.
   */
  @SuppressWarnings("EnumOrdinal") // The server has the same enum.
  private static String describe(Socket socket, Work work, double millis, double share)
      throws IOException {
    double timed = Math.max(millis, 1);
    double size = 100;
    double roundTrip = leastMillis(socket, Work.LOOP.ordinal(), 1);
    for (int correction = 0; correction < CORRECTIONS; correction++) {
      double taken = leastMillis(socket, work.ordinal(), size) - roundTrip;
      size = Math.max(size * timed / Math.max(taken, timed / 50), 1);
    }
    return work.ordinal() + ":" + Math.round(size * millis / timed) + ":" + share;
  }

  private static double leastMillis(Socket socket, int kind, double size) throws IOException {
    byte[] request = ByteBuffer.allocate(8).putInt(kind).putInt((int) size).array();
    long least = Long.MAX_VALUE;
    long end = System.nanoTime() + CORRECTION_NANOS;
    // The first requests to a new server load classes, however long that takes.
    for (int sample = 0; sample < FEWEST_SAMPLES || System.nanoTime() < end; sample++) {
      long start = System.nanoTime();
      socket.getOutputStream().write(request);
      if (socket.getInputStream().read() < 0) {
        throw new IOException("the server has ended");
      }
      least = Math.min(least, System.nanoTime() - start);
    }
    return least / 1e6;
  }

  /**
   * Runs the load that {@code seed} stands for, and returns the p99 of the short requests in µs.
   */
  double load(int perSecond, int millis, int seed) throws IOException, InterruptedException {
    var arguments = new ArrayList<String>();
    arguments.addAll(List.of("load", "" + port, placement.loadMode, "" + perSecond, "" + millis));
    arguments.add("" + seed);
    arguments.addAll(classes);
    Contender load = Contender.go("mixed", arguments.toArray(String[]::new));
    String output = (placement == Placement.PINNED ? load.pinnedTo(1) : load).output();
    return Double.parseDouble(output.substring(output.indexOf(' ')));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
