package dev.heddle;

import dev.heddle.internal.sched.observe.Snapshot;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Counts of durations, in buckets that double from one microsecond to about half a minute.
 *
 * @param counts how many fell into each bucket, and into no earlier one
 * @param totalSeconds their sum
 */
public record Histogram(List<Long> counts, double totalSeconds) {
  /** The number of buckets. The last one also holds everything past its bound. */
  public static final int BUCKETS = Snapshot.DELAY_BUCKETS;

  /**
   * Copies the counts.
   *
   * @throws IllegalArgumentException unless there are {@link #BUCKETS} of them
   */
  public Histogram {
    counts = List.copyOf(counts);
    if (counts.size() != BUCKETS) {
      throw new IllegalArgumentException(BUCKETS + " counts are needed, not " + counts.size());
    }
  }

  /** The upper bound of a bucket: two to the power of {@code bucket} microseconds. */
  public static Duration upperBound(int bucket) {
    return Duration.ofNanos(1000L << Objects.checkIndex(bucket, BUCKETS));
  }

  /** How many there are in all. */
  public long count() {
    return counts.stream().mapToLong(Long::longValue).sum();
  }

  /**
   * The upper bound of the bucket in which a quantile lies, such as 0.99; zero if nothing is
   * counted.
   *
   * @throws IllegalArgumentException unless {@code quantile} is from 0 to 1
   */
  public Duration quantile(double quantile) {
    if (!(quantile >= 0 && quantile <= 1)) {
      throw new IllegalArgumentException("a quantile is from 0 to 1, not " + quantile);
    }
    long rank = Math.max((long) Math.ceil(quantile * count()), 1);
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
      rank -= counts.get(bucket);
      if (rank <= 0) {
        return upperBound(bucket);
      }
    }
    return Duration.ZERO;
  }

  /** What has been counted since {@code earlier} was read. */
  public Histogram minus(Histogram earlier) {
    return new Histogram(
        IntStream.range(0, BUCKETS)
            .mapToObj(at -> counts.get(at) - earlier.counts.get(at))
            .toList(),
        totalSeconds - earlier.totalSeconds);
  }
}
