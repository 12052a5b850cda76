package dev.heddle.internal.agent;

import dev.heddle.internal.agent.patch.Patcher;
import dev.heddle.internal.agent.patch.SchedulerPatches;
import dev.heddle.internal.agent.patch.SocketPatches;
import dev.heddle.internal.agent.preempt.CheckTransformer;
import dev.heddle.internal.agent.preempt.Preemptor;
import dev.heddle.internal.config.Settings;
import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.os.NativeCalls;
import dev.heddle.internal.sched.observe.AgentFailures;
import java.lang.instrument.Instrumentation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies the groups of patches. The start-up path has no lambda, since linking the first costs
 * tens of milliseconds.
 */
final class Installer {
  private Installer() {}

  /**
   * Throws if the scheduler cannot be replaced, and then leaves the JDK to run as it would have.
   */
  static void install(@Nullable String options, Instrumentation instrumentation) {
    String refusal = Release.refusal();
    if (refusal != null) {
      throw new IllegalStateException(refusal);
    }
    Bridge bridge = connect(instrumentation);
    bridge.defineOwnClasses(StartUpClasses.names());
    Settings settings;
    List<String> excluded;
    try {
      if (options != null && !options.isEmpty()) {
        throw new IllegalArgumentException(
            "the agent takes no options, yet got " + options + "; use -Dheddle.NAME=VALUE");
      }
      SystemProperties properties = SystemProperties.read();
      settings = properties.scheduler(true);
      excluded = properties.excluded();
      properties.required(); // A bad value is reported even when nothing fails.
    } catch (IllegalArgumentException badSetting) {
      Agent.stop(instrumentation, String.valueOf(badSetting.getMessage()));
      return;
    }
    var patcher = new Patcher(instrumentation);
    var inserter = new CheckTransformer(excluded);
    var preemptor = new Preemptor(bridge);
    preemptor.connectChecks();
    SchedulerPatches.apply(bridge, patcher, preemptor);
    bridge.pollInCountedLoops();
    instrumentation.addTransformer(inserter, instrumentation.isRetransformClassesSupported());
    try {
      if (settings.poller() == Settings.PollerKind.EPOLL) {
        SocketPatches.apply(bridge, patcher);
      }
    } catch (Throwable failure) {
      AgentFailures.sockets = Agent.giveUp(instrumentation, "socket", failure);
    }
  }

  private static Bridge connect(Instrumentation instrumentation) {
    Map<String, Set<Module>> opens = Map.of("java.lang", Set.of(Agent.class.getModule()));
    instrumentation.redefineModule(
        Thread.class.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
    var bridge = new Bridge();
    bridge.enableNativeAccess();
    return bridge;
  }

  /** From JDK 26 on, the JVM's own exit would wait a minute for this very agent to return. */
  static void exit(Instrumentation instrumentation) {
    try {
      connect(instrumentation);
    } catch (RuntimeException | LinkageError connectedOrUnknown) {
      // At worst the JVM warns of the native call.
    }
    NativeCalls.exit(1);
  }
}
