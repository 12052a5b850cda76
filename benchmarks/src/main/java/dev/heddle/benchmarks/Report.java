package dev.heddle.benchmarks;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;

/**
 * Prints one suite as a Markdown table. The first figure of a row is Heddle's, and each other one
 * is followed by how many times better Heddle is. A figure's spread stands beside it in brackets.
 */
public final class Report {
  private final String filter;

  /**
   * One contender's result. A value of NaN stands for a peer that is missing.
   *
   * @param low the lower end of the spread, or NaN if the spread is not known
   * @param high the upper end, likewise
   */
  public record Figure(String contender, double value, double low, double high) {
    /** A figure with no spread. */
    public Figure(String contender, double value) {
      this(contender, value, Double.NaN, Double.NaN);
    }

    /** The median of {@code samples}, with the least and the greatest if there are several. */
    public static Figure of(String contender, double... samples) {
      if (samples.length == 1) {
        return new Figure(contender, samples[0]);
      }
      var range = Arrays.stream(samples).summaryStatistics();
      return new Figure(contender, median(samples), range.getMin(), range.getMax());
    }
  }

  /** A way to take one figure from a contender. */
  @FunctionalInterface
  public interface Meter {
    /** Runs the contender once. */
    double measure(Contender contender) throws IOException, InterruptedException;
  }

  Report(String suite, String filter) {
    this.filter = filter;
    System.out.printf(
        "%n## %s%n%n| Workload | Heddle | Beside it (Heddle's lead) |%n|---|---|---|%n", suite);
  }

  /** Whether the command line asks for this workload. */
  public boolean wants(String workload) {
    return workload.contains(filter);
  }

  /**
   * If the workload is wanted, runs the contenders in turn for {@code rounds} rounds and prints the
   * median of what each printed, as a cost. Returns the row.
   */
  public List<Figure> compare(String workload, int rounds, Contender... contenders)
      throws IOException, InterruptedException {
    return compare(workload, rounds, Contender::measure, contenders);
  }

  /** Likewise, with each figure taken by {@code meter}. */
  public List<Figure> compare(String workload, int rounds, Meter meter, Contender... contenders)
      throws IOException, InterruptedException {
    if (!wants(workload)) {
      return List.of();
    }
    List<Figure> figures = medians(rounds, meter, contenders);
    cost(workload, figures);
    return figures;
  }

  /** Measures the contenders in turn for {@code rounds} rounds, and gives the median of each. */
  public static List<Figure> medians(int rounds, Meter meter, Contender... contenders)
      throws IOException, InterruptedException {
    var samples = new double[contenders.length][rounds];
    for (int round = 0; round < rounds; round++) {
      for (int index = 0; index < contenders.length; index++) {
        samples[index][round] = meter.measure(contenders[index]);
      }
    }
    var figures = new ArrayList<Figure>();
    for (int index = 0; index < contenders.length; index++) {
      figures.add(Figure.of(contenders[index].name(), samples[index]));
    }
    return figures;
  }

  /** Prints a row in which less is better. */
  public void cost(String workload, List<Figure> figures) {
    print(workload, figures, 1);
  }

  /** Prints a row in which more is better. */
  public void rate(String workload, List<Figure> figures) {
    print(workload, figures, -1);
  }

  /** The middle one of {@code samples}. */
  public static double median(double... samples) {
    return Arrays.stream(samples).sorted().toArray()[samples.length / 2];
  }

  private static void print(String workload, List<Figure> figures, int exponent) {
    double ours = figures.getFirst().value();
    var peers = new StringJoiner("; ");
    for (Figure peer : figures.subList(1, figures.size())) {
      double lead = Math.pow(peer.value() / ours, exponent);
      String ratio = Double.isFinite(lead) ? String.format(Locale.ROOT, " (%.2fx)", lead) : "";
      peers.add(peer.contender() + " " + format(peer) + ratio);
    }
    System.out.printf("| %s | %s | %s |%n", workload, format(figures.getFirst()), peers);
  }

  private static String format(Figure figure) {
    String value = format(figure.value());
    return Double.isNaN(figure.low())
        ? value
        : value + " [" + format(figure.low()) + "-" + format(figure.high()) + "]";
  }

  private static String format(double value) {
    if (!Double.isFinite(value)) {
      return Double.isNaN(value) ? "missing" : "never";
    }
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
