package dev.heddle.diag.planted;

import static dev.heddle.Go.go;

import dev.heddle.Chan;
import dev.heddle.Scheduler;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import javax.management.ObjectName;

/**
 * A program with the ailments that its arguments name. It prints "ready", and ends with its input.
 */
public final class Patient {
  private Patient() {}

  public static void main(String[] ailments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((_, failure) -> failure.printStackTrace());
    go(() -> {}).join();
    for (String ailment : ailments) {
      switch (ailment) {
        case "spinners" -> {
          for (int count = 0; count < 2; count++) {
            go(Faults.HOSTILE_NAME, () -> Faults.spin(() -> false));
          }
        }
        case "blocker" -> go("blocker", () -> Faults.blockNatively(() -> false));
        case "ticker" -> go("ticker", Patient::tick);
        case "leak" -> go("leaker", Faults::sendToNobody);
        case "crowd" -> crowd();
        case "switches" -> go("yielder", Patient::switchOften).join();
        case "deadlock" -> deadlock();
        case "backlog" -> backlog();
        case "management" -> awaitBean();
        default -> throw new IllegalArgumentException(ailment);
      }
    }
    System.out.println("ready");
    System.in.readAllBytes();
  }

  private static void tick() throws InterruptedException {
    while (true) {
      Thread.sleep(2);
    }
  }

  private static void switchOften() throws InterruptedException {
    for (int count = 1; count <= 20_000; count++) {
      Thread.yield();
      if (count % 2000 == 0) {
        Thread.sleep(10);
      }
    }
  }

  private static void crowd() throws InterruptedException {
    var started = new CountDownLatch(100_000);
    for (long count = started.getCount(); count > 0; count--) {
      go(
          () -> {
            started.countDown();
            Faults.sendToNobody();
          });
    }
    started.await();
  }

  private static void deadlock() throws InterruptedException {
    Chan<String> left = Chan.unbuffered();
    Chan<String> right = Chan.unbuffered();
    go("first", () -> Faults.receiveThenSend(left, right));
    Thread second = go("second", () -> Faults.receiveThenSend(right, left));
    System.out.println("ready");
    second.join();
  }

  /** With one thread allowed, this leaves the only processor stuck and a goroutine behind it. */
  private static void backlog() throws InterruptedException {
    go("blocker", () -> Faults.blockNatively(() -> false));
    while (Scheduler.global().stats().dispatches() < 2) {
      Thread.sleep(1);
    }
    go("starved", () -> {});
  }

  private static void awaitBean() throws Exception {
    var server = ManagementFactory.getPlatformMBeanServer();
    while (!server.isRegistered(new ObjectName("dev.heddle:type=Diagnostics"))) {
      go(() -> Thread.sleep(5)).join();
    }
  }
}
