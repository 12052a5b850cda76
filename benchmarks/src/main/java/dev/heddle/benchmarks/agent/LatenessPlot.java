package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Report.Figure;
import java.util.List;
import java.util.Locale;

/** Draws {@link LatenessSuite}'s rows as SVG, on a logarithmic scale with "never" at the top. */
final class LatenessPlot {
  private static final List<String> LEVELS =
      List.of("10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s", "10 s", "never");
  private static final List<String> COLOURS = List.of("#0a6ebd", "#c2410c", "#57606a");
  private static final int LEFT = 80;
  private static final int BOTTOM = 330;
  private static final int COLUMN = 100;
  private static final int LEVEL = 40;

  private final StringBuilder svg = new StringBuilder();

  private LatenessPlot() {}

  static String draw(List<Integer> spinners, List<List<Figure>> rows) {
    var plot = new LatenessPlot();
    int right = LEFT + COLUMN * (spinners.size() - 1);
    plot.add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d 385' font-family='sans-serif'"
            + " font-size='13'><rect width='100%%' height='100%%' fill='white'/>",
        right + 90);
    plot.text(LEFT, 25, "start", "black", "Lateness of a 1 ms sleep, 99th percentile");
    for (int level = 0; level < LEVELS.size(); level++) {
      int y = BOTTOM - level * LEVEL;
      plot.add("<path d='M%d %dH%d' stroke='#ddd'/>", LEFT, y, right);
      plot.text(LEFT - 12, y + 4, "end", "black", LEVELS.get(level));
    }
    for (int column = 0; column < spinners.size(); column++) {
      plot.text(LEFT + column * COLUMN, BOTTOM + 20, "middle", "black", "" + spinners.get(column));
    }
    plot.text(
        (LEFT + right) / 2, BOTTOM + 43, "middle", "black", "threads that never stop computing");
    for (int contender = 0; contender < COLOURS.size(); contender++) {
      int index = contender;
      plot.series(rows.stream().map(row -> row.get(index)).toList(), COLOURS.get(index));
    }
    return plot.svg + "</svg>\n";
  }

  private void series(List<Figure> figures, String colour) {
    if (Double.isNaN(figures.getFirst().value())) {
      return;
    }
    var points = new StringBuilder();
    int x = LEFT - COLUMN;
    int y = 0;
    for (Figure figure : figures) {
      x += COLUMN;
      y = BOTTOM - (int) (LEVEL * Math.clamp(Math.log10(figure.value()) - 1, 0, LEVELS.size() - 1));
      points.append(x).append(',').append(y).append(' ');
      add("<circle cx='%d' cy='%d' r='4' fill='%s'/>", x, y, colour);
    }
    add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour);
    text(x + 12, y + 4, "start", colour, figures.getFirst().contender());
  }

  private void text(int x, int y, String anchor, String colour, String text) {
    add("<text x='%d' y='%d' text-anchor='%s' fill='%s'>%s</text>", x, y, anchor, colour, text);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
