package dev.heddle.internal.diag;

import java.time.Duration;
import java.util.Locale;

/** How names, counts and times are written. */
public final class Text {
  private static final int LONGEST_NAME = 60;

  private Text() {}

  /**
   * Makes any string safe in a terminal and between the quotes of JSON: quotes, backslashes and
   * whatever does not print become JSON's escapes.
   */
  public static String escape(String raw) {
    var safe = new StringBuilder(raw.length());
    for (int index = 0; index < raw.length(); ) {
      int point = raw.codePointAt(index);
      index += Character.charCount(point);
      if (point == '"' || point == '\\') {
        safe.append('\\').append((char) point);
      } else if (point == '\n') {
        safe.append("\\n");
      } else if (prints(point)) {
        safe.appendCodePoint(point);
      } else {
        for (char unit : Character.toChars(point)) {
          safe.append(format("\\u%04x", (int) unit));
        }
      }
    }
    return safe.toString();
  }

  private static boolean prints(int point) {
    return switch (Character.getType(point)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          false;
      default -> true;
    };
  }

  /** The escaped text between double quotes. */
  public static String quote(String raw) {
    return '"' + escape(raw) + '"';
  }

  /** A thread as {@code #12 "name"}, with a long name cut short. */
  public static String label(Thread thread) {
    String name = thread.getName();
    if (name.length() > LONGEST_NAME) {
      name = name.substring(0, LONGEST_NAME) + "...";
    }
    return "#" + thread.threadId() + (name.isEmpty() ? "" : " " + quote(name));
  }

  /** Escapes the name of a class, which may be followed by a hash, and leaves out its package. */
  public static String withoutPackage(String name) {
    return escape(name.substring(name.lastIndexOf('.') + 1));
  }

  /** A count with its noun, such as "1,024 goroutines". */
  public static String count(long count, String noun) {
    return format("%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  /** As {@link #time(long)}. */
  public static String time(Duration duration) {
    return time(duration.toNanos());
  }

  /** A length of time in the unit that suits it, such as "12 ms". */
  public static String time(long nanos) {
    if (nanos < 1_000_000) {
      return nanos / 1000 + " us";
    } else if (nanos < 1_000_000_000) {
      return nanos / 1_000_000 + " ms";
    } else if (nanos < 120_000_000_000L) {
      return format("%.1f s", nanos / 1e9);
    }
    return format("%,d min", nanos / 60_000_000_000L);
  }

  /** Formats in the same way in every locale. */
  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  public static String format(String template, Object... arguments) {
    return String.format(Locale.ROOT, template, arguments);
  }
}
