import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One virtual thread sleeps a millisecond at a time beside others that never stop computing. It
 * uses nothing of Heddle's: run it with {@code java}, and then with {@code bin/heddle}.
 *
 * <p>Usage: {@code Starvation [SPINNERS]}
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public class Starvation {
  private static final int SLEEPS = 1_000;
  private static final Duration SLEEP = Duration.ofMillis(1);
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  private static volatile boolean stop;
  private static volatile int wakeUps;

  public static void main(String[] arguments) throws Exception {
    int cores = Runtime.getRuntime().availableProcessors();
    int spinners = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 10 * cores;
    for (int index = 0; index < spinners; index++) {
      Thread.startVirtualThread(
          () -> {
            while (!stop) {
              Thread.onSpinWait();
            }
          });
    }
    var sleeper = new FutureTask<>(Starvation::sleepRepeatedly);
    Thread.startVirtualThread(sleeper);
    System.out.println(
        report(sleeper, "A 1 ms sleep beside " + spinners + " busy virtual threads"));
    stop = true;
  }

  private static String report(FutureTask<long[]> sleeper, String subject) throws Exception {
    while (true) {
      int before = wakeUps;
      try {
        long[] late = sleeper.get(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        return String.format(
            "%s is late by %.2f ms at the median and %.2f ms at p99.",
            subject, late[SLEEPS / 2] / 1e6, late[SLEEPS * 99 / 100] / 1e6);
      } catch (TimeoutException slow) {
        if (wakeUps == before) {
          return subject + " is frozen: no wake-up in " + PATIENCE.toSeconds() + " s.";
        }
      }
    }
  }

  private static long[] sleepRepeatedly() throws InterruptedException {
    var late = new long[SLEEPS];
    for (int index = 0; index < SLEEPS; index++) {
      long start = System.nanoTime();
      Thread.sleep(SLEEP);
      late[index] = System.nanoTime() - start - SLEEP.toNanos();
      wakeUps = index + 1;
    }
    Arrays.sort(late);
    return late;
  }
}
