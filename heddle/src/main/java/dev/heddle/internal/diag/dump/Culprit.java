package dev.heddle.internal.diag.dump;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.sched.observe.Offence;
import dev.heddle.internal.timer.Clock;

/**
 * The sampled offences of one kind by one method.
 *
 * @param stack that of the latest sample
 * @param goroutine the label of the latest offender
 * @param weight the samples as of {@code seenAt}, each halved for every minute of its age
 */
public record Culprit(
    Offence.Kind kind,
    Stack stack,
    String goroutine,
    long samples,
    long longestNanos,
    long seenAt,
    double weight) {
  private static final double HALF_LIFE_NANOS = 60e9;

  double weightAt(long now) {
    return weight * Math.pow(0.5, (now - seenAt) / HALF_LIFE_NANOS);
  }

  /** This one's samples together with those of {@code later}. */
  Culprit and(Culprit later) {
    return new Culprit(
        kind,
        later.stack,
        later.goroutine,
        samples + later.samples,
        Math.max(longestNanos, later.longestNanos),
        later.seenAt,
        weightAt(later.seenAt) + later.weight);
  }

  /** The age of the latest sample. */
  public long nanosAgo() {
    return Clock.now() - seenAt;
  }

  String offence() {
    return switch (kind) {
      case PREEMPTED -> "preempted";
      case COMPUTING -> "lost its P computing";
      case BLOCKED -> "lost its P blocked";
    };
  }

  /** One line that names the method and its offence. */
  public String headline() {
    return Text.format(
        "%s: %s, %s, after up to %s",
        Text.escape(stack.blamedMethod()),
        offence(),
        Text.count(samples, "sample"),
        Text.time(longestNanos));
  }
}
