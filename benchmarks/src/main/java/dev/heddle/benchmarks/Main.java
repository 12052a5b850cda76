package dev.heddle.benchmarks;

import dev.heddle.benchmarks.agent.AgentSuite;
import dev.heddle.benchmarks.agent.LatenessSuite;
import dev.heddle.benchmarks.agent.ServiceSuite;
import dev.heddle.benchmarks.channels.ChannelSuite;
import dev.heddle.benchmarks.diagnostics.DiagnosticsSuite;
import dev.heddle.benchmarks.mixed.MixedSuite;
import dev.heddle.benchmarks.net.ServersSuite;
import dev.heddle.benchmarks.net.TcpSuite;
import dev.heddle.benchmarks.net.UnchangedServersSuite;
import dev.heddle.benchmarks.net.WebSocketSuite;
import dev.heddle.benchmarks.preemption.PreemptionSuite;
import dev.heddle.benchmarks.scheduler.SchedulerSuite;
import dev.heddle.benchmarks.sharing.SharingSuite;
import java.util.LinkedHashMap;
import java.util.Map;

/** The entry point behind {@code benchmarks/run}. */
public final class Main {
  private Main() {}

  private static Map<String, Suite> suites() {
    var suites = new LinkedHashMap<String, Suite>();
    suites.put("scheduler", new SchedulerSuite());
    suites.put("sharing", new SharingSuite());
    suites.put("channels", new ChannelSuite());
    suites.put("tcp", new TcpSuite());
    suites.put("servers", new ServersSuite());
    suites.put("websocket", new WebSocketSuite());
    suites.put("mixed", new MixedSuite());
    suites.put("lateness", Steal.withCoresAwake(new LatenessSuite()));
    suites.put("preemption", new PreemptionSuite());
    suites.put("agent", new AgentSuite());
    suites.put("unchanged", new UnchangedServersSuite());
    suites.put("service", new ServiceSuite());
    suites.put("diagnostics", new DiagnosticsSuite());
    return suites;
  }

  /** Runs the suite that the first argument names, or all; the second filters workloads. */
  public static void main(String[] arguments) throws Exception {
    Map<String, Suite> suites = suites();
    if (arguments.length > 0 && !suites.containsKey(arguments[0])) {
      System.err.println("no suite named " + arguments[0] + "; there are " + suites.keySet());
      System.exit(2);
    }
    MeasuredJar.putFirst();
    for (var suite : suites.entrySet()) {
      if (arguments.length == 0 || arguments[0].equals(suite.getKey())) {
        suite.getValue().run(new Report(suite.getKey(), arguments.length > 1 ? arguments[1] : ""));
      }
    }
  }
}
