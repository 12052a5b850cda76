package dev.heddle.benchmarks;

import dev.heddle.benchmarks.Report.Figure;
import java.util.List;
import java.util.Locale;

/** Draws rows of microseconds as SVG, on a logarithmic scale with "never" at the top. */
public final class LatencyPlot {
  private static final List<String> LEVELS =
      List.of("10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s", "10 s", "never");
  private static final List<String> COLOURS =
      List.of("#0a6ebd", "#c2410c", "#57606a", "#15803d", "#9333ea");
  private static final int NAMES_WIDTH = 130;
  private static final int LEFT = 80;
  private static final int BOTTOM = 330;
  private static final int COLUMN = 100;
  private static final int LEVEL = 40;

  private final StringBuilder svg = new StringBuilder();

  private final String title;
  private final String axis;

  /** Makes a plot, which can be drawn once. The {@code axis} says what the columns count. */
  public LatencyPlot(String title, String axis) {
    this.title = title;
    this.axis = axis;
  }

  /** Draws one line for each contender, from a row for each of the {@code columns}. */
  public String draw(List<Integer> columns, List<List<Figure>> rows) {
    int right = LEFT + COLUMN * (columns.size() - 1);
    add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d 385' font-family='sans-serif'"
            + " font-size='13'><rect width='100%%' height='100%%' fill='white'/>",
        right + NAMES_WIDTH);
    text(LEFT, 25, "start", "black", title);
    for (int level = 0; level < LEVELS.size(); level++) {
      int y = BOTTOM - level * LEVEL;
      add("<path d='M%d %dH%d' stroke='#ddd'/>", LEFT, y, right);
      text(LEFT - 12, y + 4, "end", "black", LEVELS.get(level));
    }
    for (int column = 0; column < columns.size(); column++) {
      text(LEFT + column * COLUMN, BOTTOM + 20, "middle", "black", "" + columns.get(column));
    }
    text((LEFT + right) / 2, BOTTOM + 43, "middle", "black", axis);
    for (int contender = 0; contender < rows.getFirst().size(); contender++) {
      int index = contender;
      series(rows.stream().map(row -> row.get(index)).toList(), COLOURS.get(index));
      String name = rows.getFirst().get(index).contender();
      text(right + 16, BOTTOM - 4 * LEVEL + index * LEVEL / 2, "start", COLOURS.get(index), name);
    }
    return svg + "</svg>\n";
  }

  private void series(List<Figure> figures, String colour) {
    if (Double.isNaN(figures.getFirst().value())) {
      return;
    }
    var points = new StringBuilder();
    int x = LEFT - COLUMN;
    for (Figure figure : figures) {
      x += COLUMN;
      int y =
          BOTTOM - (int) (LEVEL * Math.clamp(Math.log10(figure.value()) - 1, 0, LEVELS.size() - 1));
      points.append(x).append(',').append(y).append(' ');
      add("<circle cx='%d' cy='%d' r='4' fill='%s'/>", x, y, colour);
    }
    add("<polyline points='%s' fill='none' stroke='%s' stroke-width='2'/>", points, colour);
  }

  private void text(int x, int y, String anchor, String colour, String text) {
    add("<text x='%d' y='%d' text-anchor='%s' fill='%s'>%s</text>", x, y, anchor, colour, text);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
