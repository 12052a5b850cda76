package dev.heddle.agent.harm;

import java.time.Duration;

/** A thread that repeats a brief step, and remembers the longest that one took. */
final class Heartbeat {
  interface Step {
    void take() throws InterruptedException;
  }

  private volatile long lastBeat = System.nanoTime();
  private volatile long longestGap;

  private Heartbeat() {}

  static Heartbeat start(Thread.Builder builder, Step step) {
    var heartbeat = new Heartbeat();
    builder.start(() -> heartbeat.beat(step));
    return heartbeat;
  }

  /** A virtual thread that sleeps a millisecond at a time. */
  static Heartbeat sleeper() {
    return start(Thread.ofVirtual(), () -> Thread.sleep(1));
  }

  private void beat(Step step) {
    try {
      while (true) {
        step.take();
        long now = System.nanoTime();
        longestGap = Math.max(now - lastBeat, longestGap);
        lastBeat = now;
      }
    } catch (InterruptedException unexpected) {
      throw new AssertionError(unexpected);
    }
  }

  /** Includes a step that has not ended, so that a freeze shows. */
  long longestGapMillis() {
    long current = System.nanoTime() - lastBeat;
    return Duration.ofNanos(Math.max(current, longestGap)).toMillis();
  }
}
