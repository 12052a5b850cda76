package dev.heddle.benchmarks.preemption;

/** Prints the longest time, in milliseconds, between two wakes of a 1 ms sleeper as hogs arrive. */
public final class Gap {
  private static final int SETTLING_MILLIS = 200;
  private static final int WATCH_MILLIS = 3_000;

  private volatile boolean watching;
  private volatile long lastWake = System.nanoTime();
  private volatile long worstNanos;

  private Gap() {}

  /** The arguments are a {@link Hog} and how many of it. */
  public static void main(String[] arguments) throws Exception {
    Runnable hog = Hog.valueOf(arguments[0]).prepare();
    System.out.println(new Gap().watch(hog, Integer.parseInt(arguments[1])) / 1e6);
    // An orderly exit would have to compete with the hogs.
    Runtime.getRuntime().halt(0);
  }

  private long watch(Runnable hog, int hogs) throws InterruptedException {
    Thread.startVirtualThread(this::sleepRepeatedly);
    Thread.sleep(SETTLING_MILLIS);
    watching = true;
    for (int index = 0; index < hogs; index++) {
      Thread.startVirtualThread(hog);
    }
    Thread.sleep(WATCH_MILLIS);
    // The gap still open counts too, or a sleeper that never woke again would look perfect.
    long openNanos = System.nanoTime() - lastWake;
    return Math.max(openNanos, worstNanos);
  }

  private void sleepRepeatedly() {
    try {
      while (true) {
        Thread.sleep(1);
        long now = System.nanoTime();
        if (watching && now - lastWake > worstNanos) {
          worstNanos = now - lastWake;
        }
        lastWake = now;
      }
    } catch (InterruptedException unexpected) {
      throw new IllegalStateException(unexpected);
    }
  }
}
