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
    compare(report, "java.net.Socket, 256 connections, pinned", pinned, JdkServer.class);
    compare(
        report, "java.net.Socket, 256 connections, unpinned", pinned.unpinned(), JdkServer.class);
    compare(report, "Helidon, 256 connections", pinned.unpinned().warmedFor(12), Helidon.class);
  }

  private static void compare(Report report, String workload, Trial trial, Class<?> server)
      throws IOException, InterruptedException {
    String[] service = {"keep", "0", "plain"};
    trial.compare(
        report,
        workload,
        trial.wrk(256),
        5,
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
