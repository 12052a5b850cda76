package dev.heddle.benchmarks.mixed;

import dev.heddle.benchmarks.preemption.Work;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Collectors;

/** Requests that arrive at random, of which all but the {@code longer} ones take 20 µs. */
record Mix(int perSecond, Work work, List<Share> longer) {
  static final double SHORT_MILLIS = 0.02;

  /** A percentage of the requests, and how long each of them takes. */
  record Share(double percent, double millis) {
    @Override
    public String toString() {
      return plain(percent) + "% take " + plain(millis) + " ms";
    }

    private static String plain(double number) {
      return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
  }

  static Mix of(int perSecond, double percent, double millis) {
    return new Mix(perSecond, Work.LOOP, List.of(new Share(percent, millis)));
  }

  Mix doing(Work other) {
    return new Mix(perSecond, other, longer);
  }

  Mix at(int otherRate) {
    return new Mix(otherRate, work, longer);
  }

  @Override
  public String toString() {
    String shares = longer.stream().map(Share::toString).collect(Collectors.joining(", "));
    return perSecond + " a second" + (longer.isEmpty() ? "" : ", " + shares + " " + work.title);
  }
}
