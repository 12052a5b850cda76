package dev.heddle.internal.agent;

import dev.heddle.internal.agent.patch.Patcher;
import dev.heddle.internal.agent.patch.SchedulerPatches;
import dev.heddle.internal.agent.patch.SocketPatches;
import dev.heddle.internal.agent.preempt.CheckTransformer;
import dev.heddle.internal.agent.preempt.Preemptor;
import dev.heddle.internal.config.Settings;
import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.os.Warnings;
import java.lang.instrument.Instrumentation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for {@code -javaagent} and {@code Launcher-Agent-Class}. A group of patches that
 * cannot apply stays off and says so in one line, or stops the program under {@code
 * heddle.required}. The start-up path has no lambda, since linking the first costs tens of
 * milliseconds.
 */
public final class Agent {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  private Agent() {}

  /** Called by the JVM for {@code Launcher-Agent-Class}. */
  public static void agentmain(@Nullable String options, Instrumentation instrumentation) {
    premain(options, instrumentation);
  }

  /** Called by the JVM for {@code -javaagent}. Further calls do nothing. */
  public static void premain(@Nullable String options, Instrumentation instrumentation) {
    if (STARTED.getAndSet(true)) {
      return;
    }
    Map<String, Set<Module>> opens = Map.of("java.lang", Set.of(Agent.class.getModule()));
    instrumentation.redefineModule(
        Thread.class.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
    try {
      if (options != null && !options.isEmpty()) {
        throw new IllegalArgumentException(
            "the agent takes no options, yet got " + options + "; use -Dheddle.NAME=VALUE");
      }
      SystemProperties properties = SystemProperties.read();
      Settings settings = properties.scheduler(true);
      install(instrumentation, settings, properties.excluded(), properties.required());
    } catch (IllegalArgumentException badSetting) {
      stop(String.valueOf(badSetting.getMessage()));
    }
  }

  private static void install(
      Instrumentation instrumentation, Settings settings, List<String> excluded, boolean required) {
    String group = "scheduler";
    try {
      var bridge = new Bridge();
      bridge.enableNativeAccess();
      var patcher = new Patcher(instrumentation);
      var inserter = new CheckTransformer(excluded);
      var preemptor = new Preemptor(bridge);
      SchedulerPatches.apply(bridge, patcher, preemptor);
      preemptor.connectChecks();
      instrumentation.addTransformer(inserter, instrumentation.isRetransformClassesSupported());
      group = "socket";
      if (settings.poller() == Settings.PollerKind.EPOLL) {
        SocketPatches.apply(bridge, patcher);
      }
    } catch (Exception | LinkageError failure) {
      String reason =
          failure instanceof IllegalStateException ? failure.getMessage() : "" + failure;
      if (required) {
        stop("the " + group + " patches cannot apply, and heddle.required is set: " + reason);
      }
      Warnings.print("the " + group + " patches are off, so the JDK's own code runs: " + reason);
    }
  }

  /** An exception out of an agent would abort the JVM with a crash report. */
  private static void stop(String message) {
    Warnings.print(message);
    System.exit(1);
  }
}
