package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Steal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One {@link Service} under one load, for several contenders. They take short turns, with the
 * others' loads suspended, so that a machine whose speed drifts treats them alike.
 *
 * @param pinned whether the server has one core and the load another, or they share all
 * @param warmUpSeconds how long a JVM runs before it is measured
 */
record Trial(String mode, int size, boolean tls, boolean pinned, int warmUpSeconds) {
  private static final int ROUNDS = 9;
  private static final int SETTLE_MILLIS = 50;
  private static final int WINDOW_MILLIS = 200;

  /** A window in which the host stole more hundredths of a second than this is taken again. */
  private static final int MOST_STOLEN = 1;

  private static final int ATTEMPTS = 3;

  /** Go has nothing to compile, but its connections take time to open. */
  private static final int GO_WARM_UP_SECONDS = 4;

  private static final int LONGEST_LOAD_SECONDS = 120;

  /** Left to choose, Go takes AES-128 and the others take the slower AES-256. */
  private static final String ONE_CIPHER =
      """
      openssl_conf = modules
      [modules]
      ssl_conf = contexts
      [contexts]
      system_default = defaults
      [defaults]
      Ciphersuites = TLS_AES_128_GCM_SHA256
      """;

  /** A load generator for an address, which stops by itself after so many seconds. */
  @FunctionalInterface
  interface Load {
    Contender on(String address, int seconds) throws IOException, InterruptedException;
  }

  static Trial pinned(String mode, int size) {
    return new Trial(mode, size, false, true, 8);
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

  /** A Java server on Conscrypt's TLS. */
  static Contender onConscrypt(String name, Contender server) {
    return new Contender(name, server.command()).withFlags("-D" + Service.CONSCRYPT + "=true");
  }

  Contender jdk() {
    return Contender.jdk("JDK", JdkServer.class, arguments());
  }

  Contender netty() {
    return Contender.jdk("Netty", NettyServer.class, arguments())
        .withFlags("--enable-native-access=ALL-UNNAMED", "-Dsun.misc.unsafe.memory.access=allow");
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
      Path settings = Files.writeString(Path.of("benchmarks/target/openssl.cnf"), ONE_CIPHER);
      var command =
          List.of(
              "env",
              "OPENSSL_CONF=" + settings,
              "wrk",
              "-t1",
              "-c" + connections,
              "-d" + seconds,
              "-s" + script,
              url);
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
    compare(report, workload, load, 1, contenders);
  }

  /** Likewise over several processes of each contender, since one differs from the next. */
  void compare(Report report, String workload, Load load, int processes, Contender... contenders)
      throws IOException, InterruptedException {
    if (!report.wants(workload)) {
      return;
    }
    var heats = new ArrayList<List<Entrant>>();
    for (int heat = 0; heat < processes; heat++) {
      heats.add(race(load, contenders));
    }
    report.cost(workload + ": server CPU, µs each", medians(heats, entrant -> entrant.costs));
    if (!pinned) {
      report.rate(workload + ": a second", medians(heats, entrant -> entrant.rates));
    }
  }

  private List<Entrant> race(Load load, Contender... contenders)
      throws IOException, InterruptedException {
    var entrants = new ArrayList<Entrant>();
    try {
      for (Contender contender : contenders) {
        entrants.add(new Entrant(contender.name()));
        if (!contender.isMissing()) {
          enter(entrants.getLast(), contender, load);
        }
      }
      warmUp(entrants);
      for (int round = 0; round < ROUNDS; round++) {
        for (Entrant entrant : entrants) {
          entrant.takeTurn(round);
        }
      }
    } finally {
      for (Entrant entrant : entrants) {
        entrant.stop();
      }
    }
    return entrants;
  }

  private static List<Figure> medians(List<List<Entrant>> heats, Function<Entrant, double[]> of) {
    return IntStream.range(0, heats.getFirst().size())
        .mapToObj(
            place -> {
              var samples =
                  heats.stream().flatMapToDouble(heat -> Arrays.stream(of.apply(heat.get(place))));
              return new Figure(heats.getFirst().get(place).name, Report.median(samples.toArray()));
            })
        .toList();
  }

  private void enter(Entrant entrant, Contender contender, Load load)
      throws IOException, InterruptedException {
    RunningServer server = start(contender);
    entrant.server = server;
    Contender generator = place(load.on(server.address, LONGEST_LOAD_SECONDS), 1);
    if (!generator.isMissing()) {
      Process running = generator.start();
      entrant.load = running;
      while (server.sample().replies() == 0 && running.isAlive()) {
        Thread.sleep(SETTLE_MILLIS); // Thousands of TLS connections take seconds to open.
      }
      signal(running, "STOP");
    }
  }

  /**
   * Warms the contenders up in turns of a second. A JVM that was warmed up in one go, and then sat
   * idle while the others were, would compile much of its code again as the measurement began.
   */
  private void warmUp(List<Entrant> entrants) throws IOException, InterruptedException {
    for (int left = warmUpSeconds; left > 0; left--) {
      for (Entrant entrant : entrants) {
        Process load = entrant.load;
        if (load != null && (left <= GO_WARM_UP_SECONDS || !entrant.name.equals("Go"))) {
          signal(load, "CONT");
          Thread.sleep(Duration.ofSeconds(1));
          signal(load, "STOP");
        }
      }
    }
  }

  private static void signal(Process load, String signal) throws IOException, InterruptedException {
    new Contender("kill", List.of("sh", "-c", "kill -" + signal + " " + load.pid())).output();
  }

  /** One contender's processes, which are null if it or the load is missing, and its results. */
  private static final class Entrant {
    final String name;
    final double[] costs = new double[ROUNDS];
    final double[] rates = new double[ROUNDS];
    @Nullable RunningServer server;
    @Nullable Process load;

    Entrant(String name) {
      this.name = name;
      Arrays.fill(costs, Double.NaN);
      Arrays.fill(rates, Double.NaN);
    }

    void takeTurn(int round) throws IOException, InterruptedException {
      if (server == null || load == null) {
        return;
      }
      signal(load, "CONT");
      Thread.sleep(SETTLE_MILLIS);
      long least = Long.MAX_VALUE;
      for (int attempt = 0; attempt < ATTEMPTS && least > MOST_STOLEN; attempt++) {
        long stolenBefore = Steal.total();
        RunningServer.Sample before = server.sample();
        Thread.sleep(WINDOW_MILLIS);
        RunningServer.Sample after = server.sample();
        long stolen = Steal.total() - stolenBefore;
        if (stolen < least) {
          least = stolen;
          double replies = (double) (after.replies() - before.replies());
          costs[round] = (after.cpuNanos() - before.cpuNanos()) / replies / 1e3;
          rates[round] = replies * 1e9 / (after.nanos() - before.nanos());
        }
      }
      signal(load, "STOP");
    }

    void stop() throws IOException, InterruptedException {
      if (load != null) {
        load.destroyForcibly().waitFor();
      }
      if (server != null) {
        server.close();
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
