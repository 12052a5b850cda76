package dev.heddle.benchmarks.channels;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.EmptyAgent;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Suite;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Channels, select, contexts and timers beside the JDK's queues, Jox and Go. */
public final class ChannelSuite implements Suite {
  /**
   * A workload with its numbers, and the names of those who can run it beside Heddle. Each process
   * prints a median of its own, but some workloads vary from one process to the next.
   */
  private record Row(String title, String workload, String peers, int processes) {
    Row(String title, String workload, String peers) {
      this(title, workload, peers, 1);
    }

    Row(String title, String workload) {
      this(title, workload, "JDK Jox Go");
    }

    Row over(int count) {
      return new Row(title, workload, peers, count);
    }

    Contender inLibraryMode(String name) {
      return Contender.library(name, Workloads.class, argumentsFor("Heddle"));
    }

    String[] argumentsFor(String kit) {
      return (kit + " " + workload).split(" ", -1);
    }
  }

  /** Otherwise a run of one second measures the page faults of a heap that is still growing. */
  private static final String[] TOUCHED_HEAP = {"-Xms512m", "-XX:+AlwaysPreTouch"};

  /** These are all switch, and so show what any agent costs. */
  private static final List<Row> HAND_OFFS =
      List.of(
          new Row("Unbuffered ping-pong, ns a round trip", "ping-pong").over(7),
          new Row("Ring of 500, ns a hop", "ring 500").over(7));

  private static final List<Row> OTHERS =
      List.of(
          new Row("Ring of 50,000, ns a hop", "ring 50000"),
          new Row("Pipeline, 2 µs a stage, µs an item", "pipeline 2"),
          new Row("Pipeline, 20 µs a stage, µs an item", "pipeline 20"),
          new Row("Pipeline, 200 µs a stage, µs an item", "pipeline 200"),
          new Row("Channel of 128, ns an item", "flow 1 1 128"),
          new Row("Select over 2 unbuffered, ns an item", "select 2 0", "Jox Go"),
          new Row("Select over 8 unbuffered, ns an item", "select 8 0", "Jox Go"),
          new Row("Select over 2 of 128, ns an item", "select 2 128", "Jox Go"),
          new Row("Select over 8 of 128, ns an item", "select 8 128", "Jox Go"),
          new Row("Select over 64 unbuffered, ns an item", "select 64 0", "Jox Go"),
          new Row("Select over 512 of 128, ns an item", "select 512 128", "Jox Go"),
          new Row("Skynet of a million, ns a goroutine", "skynet 1000000").over(3),
          new Row("Skynet of ten million, ns a goroutine", "skynet 10000000"),
          new Row("Parked on a channel, bytes", "parked"),
          new Row("Ping-pong with a timeout, ns a round trip", "timed-ping-pong", "JDK Go"),
          new Row("Channel of 0, ns an item", "flow 1 1 0"),
          new Row("Channel of 1, ns an item", "flow 1 1 1"),
          new Row("Channel of 16, ns an item", "flow 1 1 16"),
          new Row("Channel of 1,024, ns an item", "flow 1 1 1024"),
          new Row("Channel of 65,536, ns an item", "flow 1 1 65536"),
          new Row("8 to 1 through 128, ns an item", "flow 8 1 128"),
          new Row("1 to 8 through 128, ns an item", "flow 1 8 128"),
          new Row("8 to 8 through 128, ns an item", "flow 8 8 128"),
          new Row("8 to 8 unbuffered, ns an item", "flow 8 8 0"),
          new Row("64 to 64 through 16, ns an item", "flow 64 64 16"),
          new Row("512 to 512 through 16, ns an item", "flow 512 512 16"),
          new Row("Platform threads, ping-pong, ns a round trip", "platform-ping-pong", "JDK Jox"),
          new Row(
              "Platform threads, channel of 128, ns an item", "platform-flow 1 1 128", "JDK Jox"),
          new Row(
              "Platform threads, 8 to 8 through 128, ns an item",
              "platform-flow 8 8 128",
              "JDK Jox"),
          new Row("1,000 timers set and stopped, ns each", "timers-stop 1000", "JDK Go"),
          new Row("A million timers set and stopped, ns each", "timers-stop 1000000", "JDK Go"),
          new Row(
              "A million timers that start a goroutine, ns each", "timers-fire 1000000", "JDK Go"),
          new Row(
              "Tree of 100,000 contexts made and cancelled, ns each", "contexts 100000 0", "Go"),
          new Row("Tree of 100,000 contexts with timeouts, ns each", "contexts 100000 1", "Go"),
          new Row("Tree of a million contexts with timeouts, ns each", "contexts 1000000 1", "Go"));

  @Override
  public void run(Report report) throws Exception {
    String emptyAgent = EmptyAgent.flag();
    for (Row row : HAND_OFFS) {
      compare(report, row.title(), row, row.inLibraryMode("Heddle"));
      compare(
          report,
          "Agent: " + row.title(),
          row,
          Contender.agent("Heddle", Workloads.class, row.argumentsFor("Heddle")),
          row.inLibraryMode("library mode with an empty agent").withFlags(emptyAgent));
    }
    for (Row row : OTHERS) {
      Contender heddle = row.inLibraryMode("Heddle");
      compare(report, row.title(), row, heddle, heddle.withAgent());
    }
  }

  private static void compare(Report report, String title, Row row, Contender... ours)
      throws Exception {
    if (!report.wants(title)) {
      return;
    }
    var contenders = new ArrayList<Contender>();
    Stream.of(ours).map(each -> each.withFlags(TOUCHED_HEAP)).forEach(contenders::add);
    for (String peer : row.peers().split(" ", -1)) {
      contenders.add(
          peer.equals("Go")
              ? Contender.go("channels", row.workload().split(" ", -1))
              : Contender.jdk(peer, Workloads.class, row.argumentsFor(peer))
                  .withFlags(TOUCHED_HEAP));
    }
    report.compare(title, row.processes(), contenders.toArray(Contender[]::new));
  }
}
