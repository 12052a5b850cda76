package dev.heddle.internal.config;

import dev.heddle.internal.config.Settings.PollerKind;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.os.Warnings;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code heddle.*} system properties. A bad value throws {@link IllegalArgumentException}, an
 * unknown name gets one warning, and both say what is accepted.
 */
public final class SystemProperties {
  /** The ways to say no, as a pattern. It is a constant, so an old JVM need not load this class. */
  public static final String WORDS_FOR_FALSE = "false|no|off|0";

  private static final String PREFIX = "heddle.";
  private static final List<String> NAMES =
      List.of(
          "procs",
          "maxThreads",
          "slice",
          "poller",
          "required",
          "exclude",
          "schedtrace",
          "trace",
          "traceLimit");
  private static final String JDK_PREFIX = "jdk.virtualThreadScheduler.";
  private static final Set<String> REPORTED = ConcurrentHashMap.newKeySet();

  private final Properties properties;

  /** Reads {@code properties}, and warns of nothing. */
  public SystemProperties(Properties properties) {
    this.properties = properties;
  }

  /** Reads the JVM's properties, and warns of names that mean nothing. */
  public static SystemProperties read() {
    Properties properties = System.getProperties();
    for (String name : properties.stringPropertyNames()) {
      if (name.startsWith(PREFIX)
          && !NAMES.contains(name.substring(PREFIX.length()))
          && REPORTED.add(name)) {
        Warnings.print(
            "unknown setting " + name + "; accepted: heddle." + String.join(", heddle.", NAMES));
      }
    }
    return new SystemProperties(properties);
  }

  /**
   * The settings of the global scheduler, which are also a builder's defaults.
   *
   * @param replacesJdkScheduler whether Heddle stands in for the JDK's scheduler, and so honours
   *     its settings
   */
  public Settings scheduler(boolean replacesJdkScheduler) {
    schedtrace(); // A bad value of these is reported as early as any other.
    traceLimit();
    int most = Integer.MAX_VALUE;
    int parallelism = replacesJdkScheduler ? count(JDK_PREFIX + "parallelism", 0, most) : 0;
    int poolSize = replacesJdkScheduler ? count(JDK_PREFIX + "maxPoolSize", 0, most) : 0;
    parallelism = Math.min(parallelism, poolSize == 0 ? most : poolSize);
    int procs =
        count("heddle.procs", Math.min(parallelism, Settings.MAX_PROCS), Settings.MAX_PROCS);
    Duration slice = duration("heddle.slice", Settings.MINIMUM_SLICE);
    var settings =
        new Settings(
            procs,
            poolSize == 0 ? 10_000 : poolSize,
            poolSize == 0 ? Settings.CapSource.DEFAULT : Settings.CapSource.JDK,
            slice == null ? Duration.ofMillis(10) : slice,
            poller());
    int maxThreads = count("heddle.maxThreads", 0, most);
    return maxThreads == 0 ? settings : settings.withMaxThreads(maxThreads);
  }

  /** Whether a part of the agent that cannot apply stops the program. */
  public boolean required() {
    String name = "heddle.required";
    return switch (properties.getProperty(name, "false").strip().toLowerCase(Locale.ROOT)) {
      case "", "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw badSetting(name, "true or false");
    };
  }

  /** The packages and classes that get no checks, as {@code a/b}; the empty name stands for all. */
  public List<String> excluded() {
    String name = "heddle.exclude";
    String value = text(name);
    var excluded = new ArrayList<String>();
    if (value != null) {
      for (String item : value.split("[,;:\\s]+", -1)) {
        String stem = item.replace('.', '/').replaceFirst("/?\\**$", "");
        if (!stem.matches("[\\p{javaJavaIdentifierPart}/]*")) {
          throw badSetting(name, "packages or classes separated by commas, or * for all");
        }
        if (!item.isEmpty()) {
          excluded.add(stem);
        }
      }
    }
    return excluded;
  }

  /** Whether a diagnostic must run from the start. */
  public boolean asksForDiagnostics() {
    return schedtrace() != null || traceFile() != null;
  }

  /** How often to print a line about each scheduler, or null for never. */
  public @Nullable Duration schedtrace() {
    String name = "heddle.schedtrace";
    return switch (properties.getProperty(name, "off").strip().toLowerCase(Locale.ROOT)) {
      case "", "true", "yes", "on" -> Duration.ofSeconds(1);
      case "false", "no", "off", "0" -> null;
      default -> duration(name, Duration.ofMillis(1));
    };
  }

  /**
   * The file to trace into from the start, if any. A mere yes gets a name made of the process id.
   */
  public @Nullable String traceFile() {
    String value = text("heddle.trace");
    return switch (value == null ? "off" : value.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on", "1" -> "heddle-" + ProcessHandle.current().pid() + ".json";
      case "false", "no", "off", "0" -> null;
      default -> value;
    };
  }

  /** The most bytes that a trace may take. */
  public long traceLimit() {
    String name = "heddle.traceLimit";
    String value = text(name);
    if (value == null) {
      return 128 << 20;
    }
    Matcher parts =
        Pattern.compile("(\\d+(?:\\.\\d+)?)\\s*(?:([kmg])i?)?b?")
            .matcher(value.toLowerCase(Locale.ROOT).replace("_", ""));
    if (parts.matches()) {
      int power = parts.group(2) == null ? 0 : "kmg".indexOf(parts.group(2)) + 1;
      long bytes = (long) (Double.parseDouble(parts.group(1)) * (1 << (10 * power)));
      if (bytes >= 4096) {
        return bytes;
      }
    }
    throw badSetting(name, "a size of at least 4k, such as 500k, 64m or 1g");
  }

  private PollerKind poller() {
    String name = "heddle.poller";
    String value = text(name);
    boolean hasEpoll = Syscall.supportsEpoll();
    if (value == null || value.equalsIgnoreCase("auto")) {
      return hasEpoll ? PollerKind.EPOLL : PollerKind.NIO;
    } else if (value.equalsIgnoreCase("nio")) {
      return PollerKind.NIO;
    } else if (value.equalsIgnoreCase("epoll") && hasEpoll) {
      return PollerKind.EPOLL;
    }
    throw badSetting(
        name, hasEpoll ? "auto, epoll or nio" : "auto or nio, on this platform and JDK");
  }

  private int count(String name, int fallback, int most) {
    String value = text(name);
    if (value == null || value.equalsIgnoreCase("auto")) {
      return fallback;
    }
    try {
      int count = Integer.parseInt(value.replace("_", ""));
      if (count >= 1 && count <= most) {
        return count;
      }
    } catch (NumberFormatException notANumber) {
      // Reported below.
    }
    throw badSetting(name, "auto, or a whole number from 1 to " + most);
  }

  private @Nullable Duration duration(String name, Duration least) {
    String value = text(name);
    if (value == null) {
      return null;
    }
    Duration duration = parseDuration(value);
    if (duration == null || duration.compareTo(least) < 0) {
      throw badSetting(
          name, "a time of at least " + least.toMillis() + "ms, such as 10ms, 0.5s or PT1S");
    }
    return duration;
  }

  /** A number with a unit, a bare number of milliseconds, or ISO 8601; null for anything else. */
  public static @Nullable Duration parseDuration(String text) {
    Matcher parts =
        Pattern.compile("(\\d[\\d_]*\\.?\\d*|\\.\\d+)\\s*(\\D*)")
            .matcher(text.toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      try {
        return Duration.parse(text);
      } catch (DateTimeParseException malformed) {
        return null;
      }
    }
    double unit =
        switch (parts.group(2)) {
          case "ns" -> 1;
          case "us", "µs", "μs" -> 1e3;
          case "", "ms", "millis" -> 1e6;
          case "s", "sec" -> 1e9;
          case "m", "min" -> 60e9;
          case "h" -> 3600e9;
          default -> 0;
        };
    double amount = Double.parseDouble(parts.group(1).replace("_", ""));
    return unit == 0 ? null : Duration.ofNanos(Math.round(amount * unit));
  }

  private @Nullable String text(String name) {
    String value = properties.getProperty(name, "").strip();
    return value.isEmpty() ? null : value;
  }

  private IllegalArgumentException badSetting(String name, String accepted) {
    return new IllegalArgumentException(
        "bad setting " + name + "=" + properties.getProperty(name) + "; accepted: " + accepted);
  }
}
