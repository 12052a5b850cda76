package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Suite;
import dev.heddle.benchmarks.agent.HelidonServer;
import java.io.IOException;

/** Servers that know nothing of Heddle, with and without the agent. */
public final class UnchangedServersSuite implements Suite {
  @Override
  public void run(Report report) throws IOException, InterruptedException {
    Trial pinned = Trial.pinned("keep", 0);
    Trial.Load wrk = pinned.wrk(256);
    Trial.Load flood = Trial.generator("flood", 256);
    String socket = "java.net.Socket, 256 connections, ";
    compare(report, socket + "pinned", pinned, wrk, JdkServer.class);
    compare(report, socket + "pinned and saturated", pinned, flood, JdkServer.class);
    compare(report, socket + "unpinned", pinned.unpinned(), wrk, JdkServer.class);
    compare(
        report, "Helidon, 256 connections", pinned.unpinned().warmedFor(12), wrk, Helidon.class);
  }

  private static void compare(
      Report report, String workload, Trial trial, Trial.Load load, Class<?> server)
      throws IOException, InterruptedException {
    String[] service = {"keep", "0", "plain"};
    trial.compare(
        report,
        workload,
        load,
        3,
        Contender.agent("Heddle", server, service),
        Contender.jdk("JDK", server, service));
  }

  /** Helidon as a {@link Service}. */
  static final class Helidon {
    private Helidon() {}

    public static void main(String[] arguments) throws Exception {
      var service = new Service(arguments);
      service.report(HelidonServer.start(service.replies::increment));
    }
  }
}
