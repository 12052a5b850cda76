package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * One {@link Service} under one load, for each contender in turn.
 *
 * @param pinned whether the server has one core and the load another, or they share all
 * @param warmUpSeconds how long a JVM runs before it is measured
 */
record Trial(String mode, int size, boolean tls, boolean pinned, int warmUpSeconds) {
  private static final int WINDOWS = 5;
  private static final int WINDOW_MILLIS = 400;
  private static final int SPARE_SECONDS = 2;

  /** A load generator for an address, which stops by itself after so many seconds. */
  @FunctionalInterface
  interface Load {
    Contender on(String address, int seconds) throws IOException, InterruptedException;
  }

  static Trial pinned(String mode, int size) {
    return new Trial(mode, size, false, true, 4);
  }

  Trial unpinned() {
    return new Trial(mode, size, tls, false, warmUpSeconds);
  }

  Trial withTls() {
    return new Trial(mode, size, true, pinned, warmUpSeconds);
  }

  Trial warmedFor(int seconds) {
    return new Trial(mode, size, tls, pinned, seconds);
  }

  /** Heddle's server, reading in one of {@link HeddleServer}'s styles. */
  Contender heddle(String style) {
    return Contender.library(style, HeddleServer.class, arguments(style));
  }

  Contender heddleOnNio() {
    return new Contender("NIO back end", heddle("onConnection").command())
        .withFlags("-Dheddle.poller=nio");
  }

  Contender jdk() {
    return Contender.jdk("JDK", JdkServer.class, arguments());
  }

  Contender netty() {
    return Contender.jdk("Netty", NettyServer.class, arguments())
        .withFlags("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow");
  }

  Contender go() throws IOException, InterruptedException {
    return Contender.go("server", arguments());
  }

  private String[] arguments(String... more) {
    Stream<String> common = Stream.of(mode, Integer.toString(size), tls ? "tls" : "plain");
    return Stream.concat(common, Stream.of(more)).toArray(String[]::new);
  }

  /** Load from {@code wrk}, with one request in flight on each connection. */
  Load wrk(int connections) {
    return (address, seconds) -> {
      String body = "wrk.body = string.rep('x', " + size + ")";
      Path script = Path.of("benchmarks/target/request.lua");
      Files.writeString(script, size > 0 && !mode.equals("file") ? body : "");
      String url = (tls ? "https://" : "http://") + address;
      var command = List.of("wrk", "-t1", "-c" + connections, "-d" + seconds, "-s" + script, url);
      boolean installed =
          Stream.of(System.getenv("PATH").split(":", -1))
              .anyMatch(folder -> Files.isExecutable(Path.of(folder, "wrk")));
      return new Contender("wrk", installed ? command : List.of());
    };
  }

  /** Load from {@code go/load.go}. */
  static Load generator(String kind, int count) {
    return (address, seconds) ->
        Contender.go("load", kind, address, Integer.toString(count), Integer.toString(seconds));
  }

  /** Adds a row of server CPU for each reply, in microseconds, and if unpinned, one of rates. */
  void compare(Report report, String workload, Load load, Contender... contenders)
      throws IOException, InterruptedException {
    if (!report.wants(workload)) {
      return;
    }
    var costs = new ArrayList<Figure>();
    var rates = new ArrayList<Figure>();
    for (Contender contender : contenders) {
      var cost = new double[WINDOWS];
      var rate = new double[WINDOWS];
      measure(contender, load, cost, rate);
      costs.add(new Figure(contender.name(), Report.median(cost)));
      rates.add(new Figure(contender.name(), Report.median(rate)));
    }
    report.cost(workload + ": server CPU, µs each", costs);
    if (!pinned) {
      report.rate(workload + ": a second", rates);
    }
  }

  private void measure(Contender contender, Load load, double[] cost, double[] rate)
      throws IOException, InterruptedException {
    Arrays.fill(cost, Double.NaN);
    Arrays.fill(rate, Double.NaN);
    if (contender.isMissing()) {
      return;
    }
    try (RunningServer server = start(contender)) {
      int warmUp = contender.name().equals("Go") ? 1 : warmUpSeconds;
      Contender generator = place(load.on(server.address, warmUp + WINDOWS + SPARE_SECONDS), 1);
      if (generator.isMissing()) {
        return;
      }
      Process running = generator.start();
      try {
        Thread.sleep(Duration.ofSeconds(warmUp));
        RunningServer.Sample before = server.sample();
        for (int window = 0; window < WINDOWS; window++) {
          Thread.sleep(WINDOW_MILLIS);
          RunningServer.Sample after = server.sample();
          double replies = (double) (after.replies() - before.replies());
          cost[window] = (after.cpuNanos() - before.cpuNanos()) / replies / 1e3;
          rate[window] = replies * 1e9 / (after.nanos() - before.nanos());
          before = after;
        }
        if (!running.isAlive()) {
          throw new IOException("the load on " + contender.name() + " ended early");
        }
      } finally {
        running.destroyForcibly().waitFor();
      }
    }
  }

  RunningServer start(Contender contender) throws IOException {
    return new RunningServer(place(contender, 0));
  }

  Contender place(Contender program, int core) {
    return pinned ? program.pinnedTo(core) : program;
  }
}
