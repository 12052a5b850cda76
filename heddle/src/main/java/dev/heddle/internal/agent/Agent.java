package dev.heddle.internal.agent;

import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.observe.AgentFailures;
import java.lang.instrument.Instrumentation;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for {@code -javaagent} and {@code Launcher-Agent-Class}. The build compiles this
 * class and {@link Warnings} for Java 8, so that an old JVM can load them and run on. Nothing may
 * be thrown from here, since the JVM would abort.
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
    try {
      Installer.install(options, instrumentation);
    } catch (UnsupportedClassVersionError tooOld) {
      String release = System.getProperty("java.specification.version");
      giveUp(
          instrumentation,
          "scheduler",
          "this is JDK " + release + ", and Heddle needs 21 or later");
    } catch (Throwable failure) {
      AgentFailures.scheduler = giveUp(instrumentation, "scheduler", failure);
    }
  }

  /** Says that {@code failure} has turned a group of patches off, and returns the reason given. */
  static String giveUp(Instrumentation instrumentation, String group, Throwable failure) {
    boolean isWrapper =
        failure instanceof ExceptionInInitializerError && failure.getCause() != null;
    Throwable cause = isWrapper ? failure.getCause() : failure;
    String reason = cause instanceof IllegalStateException ? "" + cause.getMessage() : "" + cause;
    giveUp(instrumentation, group, reason);
    return reason;
  }

  /**
   * Says in one line that a group of patches is off, and stops if {@code heddle.required} is set.
   */
  private static void giveUp(Instrumentation instrumentation, String group, String reason) {
    try {
      String required = System.getProperty("heddle.required", "false");
      if (!required.trim().toLowerCase(Locale.ROOT).matches(SystemProperties.WORDS_FOR_FALSE)) {
        stop(
            instrumentation,
            "the " + group + " patches cannot apply, and heddle.required is set: " + reason);
      }
      Warnings.print("the " + group + " patches are off, so the JDK's own code runs: " + reason);
    } catch (SecurityException | LinkageError forbidden) {
      System.err.println("heddle: the agent is off under this security manager: " + reason);
    }
  }

  static void stop(Instrumentation instrumentation, String message) {
    Warnings.print(message);
    try {
      Installer.exit(instrumentation);
    } catch (RuntimeException | LinkageError tooOld) {
      System.exit(1);
    }
  }
}
