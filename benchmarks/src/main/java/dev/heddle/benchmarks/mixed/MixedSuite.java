package dev.heddle.benchmarks.mixed;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.LatencyPlot;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Steal;
import dev.heddle.benchmarks.Suite;
import dev.heddle.benchmarks.mixed.LoadedServer.Placement;
import dev.heddle.benchmarks.mixed.Mix.Share;
import dev.heddle.benchmarks.preemption.Work;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The p99 of short requests beside long ones. The rows of rising load also draw the docs' plot. */
public final class MixedSuite implements Suite {
  private static final Mix FIVE = Mix.of(5_000, 1, 5);
  private static final List<Mix> MIXES =
      List.of(FIVE, Mix.of(8_000, 5, 1), Mix.of(5_000, 0.1, 100));
  private static final List<Integer> RISING_RATES = List.of(2_000, 4_000, 6_000, 8_000);
  private static final Mix WARM_UP = Mix.of(8_000, 2, 1);
  private static final int WARM_UP_WINDOWS = 15;
  private static final int SETTLING_MILLIS = 2_000;
  private static final int WINDOW_MILLIS = 1_000;
  private static final int WINDOWS = 9;
  private static final int FEW_WINDOWS = 5;

  private final Map<List<Object>, LoadedServer> servers = new HashMap<>();

  @Override
  public void run(Report report) throws Exception {
    if (Contender.go("mixed").isMissing()) {
      System.out.println("\nThis suite's load needs Go.");
      return;
    }
    try {
      compareAll(report);
    } finally {
      servers.values().forEach(LoadedServer::close);
    }
  }

  private void compareAll(Report report) throws Exception {
    Contender heddle = Contender.agent("Heddle", MixedServer.class, "virtual");
    Contender serial = onSerial(heddle);
    Contender platform = Contender.jdk("platform threads", MixedServer.class, "platform");
    Contender jdk = Contender.jdk("JDK", MixedServer.class, "virtual");
    Contender go = Contender.go("mixed", "serve");
    Contender beam = Contender.beam("serve");
    Contender onG1 = new Contender("Heddle on G1", heddle.command());
    for (Mix mix : MIXES) {
      compare(report, "One core", Placement.PINNED, mix, serial, onG1, beam, platform, go, jdk);
    }
    // This work makes garbage, so the peer has the same collector.
    Contender peer = onSerial(platform);
    for (Work work : List.of(Work.SORT, Work.GZIP, Work.RECURSION, Work.SEARCH, Work.REGEX)) {
      for (Mix mix : work == Work.SEARCH ? List.of(MIXES.getLast()) : MIXES) {
        compare(report, "No checks", Placement.PINNED, mix.doing(work), serial, peer);
      }
    }
    for (Mix mix : MIXES) {
      compare(report, "Two cores", Placement.UNPINNED, mix, heddle, beam, platform, go);
      compare(report, "New connections", Placement.NEW_CONNECTIONS, mix, heddle, platform, go);
    }
    var heavyTail =
        List.of(new Share(10, 0.1), new Share(2, 1), new Share(0.2, 10), new Share(0.02, 100));
    for (Mix mix : List.of(Mix.of(5_000, 30, 0.3), new Mix(5_000, Work.LOOP, heavyTail))) {
      compare(report, "Other shapes", Placement.PINNED, mix, serial, beam, platform);
    }
    for (Work work : List.of(Work.JACKSON, Work.TEMPLATE)) {
      compare(report, "Libraries", Placement.PINNED, FIVE.doing(work), serial, platform, jdk);
    }
    Mix allShort = new Mix(20_000, Work.LOOP, List.of());
    compare(report, "Only short ones", Placement.PINNED, allShort, serial, go, jdk);
    var rows = new ArrayList<List<Figure>>();
    for (int rate : RISING_RATES) {
      Mix mix = FIVE.at(rate);
      rows.add(compare(report, "Rising", Placement.PINNED, mix, serial, jdk, go, platform, beam));
    }
    if (rows.stream().noneMatch(List::isEmpty)) {
      var plot = new LatencyPlot("Short requests when 1% take 5 ms, p99", "requests a second");
      Files.writeString(Path.of("docs/mixed.svg"), plot.draw(RISING_RATES, rows));
    }
  }

  private static Contender onSerial(Contender jvm) {
    return jvm.withFlags("-XX:-UseG1GC", "-XX:+UseSerialGC");
  }

  /** The servers stay up from row to row, and take turns at the load. */
  private List<Figure> compare(
      Report report, String group, Placement placement, Mix mix, Contender... contenders)
      throws Exception {
    String title = group + ": " + mix + ", p99 µs";
    var loaded = new HashMap<Contender, LoadedServer>();
    for (Contender contender : contenders) {
      if (report.wants(title) && !contender.isMissing()) {
        LoadedServer server = server(contender, placement);
        server.calibrate(mix);
        server.load(mix.perSecond(), SETTLING_MILLIS, 0);
        if (mix.work() != Work.LOOP) {
          server.calibrate(mix); // The work has been compiled meanwhile, and its checks armed.
        }
        loaded.put(contender, server);
      }
    }
    // Each server meets the same arrivals in its first window, others in its second, and so on.
    var seeds = new HashMap<Contender, Integer>();
    Report.Meter meter =
        contender -> {
          LoadedServer server = loaded.get(contender);
          int seed = seeds.merge(contender, 1, Integer::sum);
          Report.Meter window =
              any ->
                  server == null ? Double.NaN : server.load(mix.perSecond(), WINDOW_MILLIS, seed);
          return Steal.avoiding(window).measure(contender);
        };
    boolean isNoisy = group.equals("One core") || group.equals("No checks");
    return report.compare(title, isNoisy ? WINDOWS : FEW_WINDOWS, meter, contenders);
  }

  /** On one core a JVM's compiler threads decide the tail for as long as they have work. */
  private LoadedServer server(Contender contender, Placement placement) throws Exception {
    List<Object> key = List.of(contender, placement);
    LoadedServer server = servers.get(key);
    if (server == null) {
      server = new LoadedServer(contender, placement);
      servers.put(key, server);
      if (contender.command().contains("-cp")) {
        server.calibrate(WARM_UP);
        for (int window = 0; window < WARM_UP_WINDOWS; window++) {
          server.load(WARM_UP.perSecond(), WINDOW_MILLIS, -window);
        }
      }
    }
    return server;
  }
}
