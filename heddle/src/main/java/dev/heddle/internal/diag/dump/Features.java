package dev.heddle.internal.diag.dump;

import dev.heddle.Feature;
import dev.heddle.internal.config.Settings.PollerKind;
import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.sched.Preemption;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.observe.AgentFailures;
import dev.heddle.internal.sched.policy.Admission.Pausing;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which parts of the agent are active in this process, and why the others are not. */
public final class Features {
  private static final String SCHEDULER = "scheduler patches";
  private static final String SOCKETS = "socket patches";
  private static final String CHECKS = "preemption at checks";
  private static final String PAUSES = "preemption by pausing";

  private static final String SWITCHED_OFF =
      "it was switched off, and `heddle preemption PID on` switches it on";

  private Features() {}

  /** Every feature as of now. */
  public static List<Feature> all() {
    String absence = whyTheAgentIsAbsent();
    return absence != null
        ? Stream.of(SCHEDULER, SOCKETS, CHECKS, PAUSES).map(name -> off(name, absence)).toList()
        : List.of(on(SCHEDULER, ""), sockets(), checks(), pauses());
  }

  /**
   * Switches preemption for the whole process.
   *
   * @throws IllegalStateException if there is no agent to preempt anything
   */
  public static void setPreemptionEnabled(boolean enabled) {
    String absence = whyTheAgentIsAbsent();
    if (absence != null) {
      throw new IllegalStateException(
          "nothing is preempted in this process: " + Text.escape(absence));
    }
    Preemption.setEnabled(enabled);
  }

  private static @Nullable String whyTheAgentIsAbsent() {
    if (Preemption.isInstalled()) {
      return null;
    }
    String failure = AgentFailures.scheduler;
    return failure != null ? failure : "the JVM was started without Heddle's -javaagent";
  }

  private static Feature sockets() {
    String failure = AgentFailures.sockets;
    if (failure != null) {
      return off(SOCKETS, failure);
    } else if (!Release.CURRENT.passesHeapToNativeCode()) {
      return off(SOCKETS, "they need JDK 25 or later");
    } else if (!Syscall.supportsEpoll()) {
      return off(SOCKETS, "this platform has no epoll");
    }
    boolean usesEpoll = SchedulerCore.global().settings().poller() == PollerKind.EPOLL;
    return usesEpoll ? on(SOCKETS, "") : off(SOCKETS, "heddle.poller is nio");
  }

  private static Feature checks() {
    List<String> excluded = new SystemProperties(System.getProperties()).excluded();
    if (!Syscall.isSupported()) {
      return off(CHECKS, "it needs Linux on x86-64 or AArch64");
    } else if (excluded.contains("")) {
      return off(CHECKS, "heddle.exclude covers every class");
    } else if (!Preemption.isEnabled()) {
      return off(CHECKS, SWITCHED_OFF);
    }
    return on(
        CHECKS,
        excluded.isEmpty() ? "" : "not in " + String.join(", ", excluded).replace('/', '.'));
  }

  private static Feature pauses() {
    String failure = AgentFailures.pauses;
    if (!Release.CURRENT.suspendsSafely()) {
      return off(PAUSES, "suspending a virtual thread can deadlock on this JDK");
    } else if (failure != null) {
      return off(PAUSES, failure);
    } else if (!Preemption.isEnabled()) {
      return off(PAUSES, SWITCHED_OFF);
    }
    Pausing pausing = Preemption.pausing();
    return pausing == Pausing.NONE
        ? off(PAUSES, "the system refused Heddle a thread to do it on")
        : on(PAUSES, pausing == Pausing.PREPARING ? "not yet prepared" : "");
  }

  private static Feature on(String name, String detail) {
    return new Feature(name, true, detail);
  }

  private static Feature off(String name, String reason) {
    return new Feature(name, false, reason);
  }

  /**
   * A line with the features that are on, if any are, and a line for each reason that some are off.
   */
  public static String describe(List<Feature> features) {
    String on =
        features.stream()
            .filter(Feature::active)
            .map(
                feature ->
                    feature.name()
                        + (feature.detail().isEmpty() ? "" : " (" + feature.detail() + ")"))
            .collect(Collectors.joining(", "));
    var out = new StringBuilder(on.isEmpty() ? "" : "On: " + Text.escape(on) + "\n");
    features.stream()
        .filter(feature -> !feature.active())
        .collect(
            Collectors.groupingBy(
                Feature::detail,
                LinkedHashMap::new,
                Collectors.mapping(Feature::name, Collectors.joining(", "))))
        .forEach(
            (reason, names) ->
                out.append(Text.format("Off: %s, because %s\n", names, Text.escape(reason))));
    return out.toString();
  }
}
