import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Requests wait for a lock inside {@code synchronized}, which on JDK 21 pins each to its carrier.
 * The lock's holder then wakes and finds no carrier left. It uses nothing of Heddle's: run it on
 * JDK 21 with {@code java}, and then with {@code bin/heddle}.
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public class Pinning {
  private static final int CARRIERS = Runtime.getRuntime().availableProcessors();
  private static final int REQUESTS = CARRIERS + 8;
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final ReentrantLock LOG = new ReentrantLock();

  public static void main(String[] arguments) throws Exception {
    var held = new CountDownLatch(1);
    var arrived = new CountDownLatch(CARRIERS);
    var done = new CountDownLatch(REQUESTS);
    Thread.startVirtualThread(() -> flush(held, arrived));
    held.await();
    for (int index = 0; index < REQUESTS; index++) {
      var session = new Session();
      Thread.startVirtualThread(() -> session.log(arrived, done));
    }
    if (!done.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
      System.out.printf(
          "Deadlocked: %d of %d requests wait for ever.%n", done.getCount(), REQUESTS);
      System.exit(1);
    }
    System.out.printf("All %d requests finished.%n", REQUESTS);
  }

  /** Holds the lock, off its carrier, until a request has arrived on each carrier. */
  private static void flush(CountDownLatch held, CountDownLatch arrived) {
    LOG.lock();
    try {
      held.countDown();
      arrived.await();
    } catch (InterruptedException unexpected) {
      throw new IllegalStateException(unexpected);
    } finally {
      LOG.unlock();
    }
  }

  private static final class Session {
    synchronized void log(CountDownLatch arrived, CountDownLatch done) {
      arrived.countDown();
      LOG.lock();
      try {
        done.countDown();
      } finally {
        LOG.unlock();
      }
    }
  }
}
