package dev.heddle.benchmarks.preemption;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.heddle.benchmarks.Report;
import freemarker.template.Configuration;
import freemarker.template.Template;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Computations that end, and whose length is set by a size. */
public enum Work {
  /** The program's own arithmetic. The size is the number of turns. */
  LOOP("in a loop"),
  /** One call of the JDK's sort. The size is the number of elements. */
  SORT("in a sort"),
  /** One call of {@code replaceAll}. The size is the number of words. */
  REGEX("in a regex"),
  /** One search by a regex that finds nothing, and so makes no garbage. The size is the same. */
  SEARCH("in a regex search"),
  /** The JDK's native compression. The size is the number of words. */
  GZIP("in gzip"),
  /** The program's own code, with no loop. The size is the number of leaves. */
  RECURSION("in recursion"),
  /** Writes and parses JSON. The size is the number of objects. */
  JACKSON("in Jackson"),
  /** Fills in a table with FreeMarker. The size is the number of rows. */
  TEMPLATE("in a template");

  private static final int CORRECTIONS = 6;

  @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the work.
  static volatile long sink;

  /** Where the time goes, as the end of a sentence. */
  public final String title;

  Work(String title) {
    this.title = title;
  }

  /** A task that does the same work each time, and that many threads may run at once. */
  public Runnable ofSize(int size) {
    return switch (this) {
      case LOOP -> () -> sink = scramble(size);
      case SORT -> {
        int[] numbers = new Random(1).ints(size).toArray();
        yield () -> {
          int[] copy = numbers.clone();
          Arrays.sort(copy);
          sink = copy[0];
        };
      }
      case REGEX -> {
        String text = words(size);
        yield () -> sink = text.replaceAll("[aeiou]+\\s", "-").length();
      }
      case SEARCH -> {
        String text = words(size);
        Pattern absent = Pattern.compile("[aeiou]+\\s-");
        yield () -> sink = absent.matcher(text).find() ? 1 : 0;
      }
      case GZIP -> {
        byte[] text = words(size).getBytes(StandardCharsets.UTF_8);
        yield unchecked(() -> Hog.compress(text));
      }
      case RECURSION -> () -> sink = split(size, 1);
      case JACKSON -> {
        var json = new ObjectMapper();
        List<Map<String, Object>> items = items(size);
        yield unchecked(() -> json.readTree(json.writeValueAsBytes(items)));
      }
      case TEMPLATE -> template(items(size));
    };
  }

  private static String words(int count) {
    return new Random(1)
        .ints(count, 0, 50_000)
        .mapToObj(number -> Integer.toString(number, Character.MAX_RADIX))
        .collect(Collectors.joining(" "));
  }

  private static List<Map<String, Object>> items(int count) {
    return IntStream.range(0, count)
        .mapToObj(id -> Map.<String, Object>of("id", id, "name", "item <" + id + ">"))
        .toList();
  }

  private static Runnable template(List<Map<String, Object>> items) {
    String rows = "<#list items as item><tr><td>${item.id}<td>${item.name?html}</#list>";
    try {
      var table = new Template("table", rows, new Configuration(Configuration.VERSION_2_3_34));
      return unchecked(
          () -> {
            table.process(Map.of("items", items), Writer.nullWriter());
            return table;
          });
    } catch (IOException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }

  private static Runnable unchecked(Callable<?> task) {
    return () -> {
      try {
        task.call();
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    };
  }

  private static long split(int leaves, long value) {
    return leaves <= 1 ? value * 31 : split(leaves / 2, split(leaves - leaves / 2, value) + leaves);
  }

  /**
   * The size that takes this long in this JVM. The guess is corrected several times, because the
   * first runs are not yet compiled and a sort's time is not proportional to its size.
   */
  int sizeFor(double millis) {
    int size = 10_000;
    for (int correction = 0; correction < CORRECTIONS; correction++) {
      size = Math.toIntExact(Math.round(size * millis / typicalMillis(ofSize(size))));
    }
    return size;
  }

  private static double typicalMillis(Runnable task) {
    var samples = DoubleStream.builder();
    long end = System.nanoTime() + 150_000_000;
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      task.run();
      samples.add((System.nanoTime() - start) / 1e6);
    }
    return Report.median(samples.build().toArray());
  }

  private static long scramble(int turns) {
    long value = 1;
    for (int turn = 0; turn < turns; turn++) {
      value = (value * 31 + turn) ^ (value >>> 7);
    }
    return value;
  }
}
