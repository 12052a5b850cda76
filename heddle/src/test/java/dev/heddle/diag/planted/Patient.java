package dev.heddle.diag.planted;

import static dev.heddle.Go.go;

import dev.heddle.Chan;
import dev.heddle.Scheduler;
import dev.heddle.diag.Diagnostics;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import javax.management.ObjectName;

/**
 * A program with the ailments that its arguments name. It prints "ready", and ends with its input.
 */
public final class Patient {
  private Patient() {}

  public static void main(String[] ailments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler((failed, failure) -> failure.printStackTrace());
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
        case "listener" -> listen();
        case "dumps" -> dumpBesideSpinners();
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

  /**
   * Leaves a virtual thread of the JDK's API reading from a socket that a poll has woken it for.
   */
  private static void listen() throws Exception {
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var client = new Socket(server.getInetAddress(), server.getLocalPort());
      Socket accepted = server.accept();
      Thread.ofVirtual()
          .name("reader")
          .start(new FutureTask<>(accepted.getInputStream()::readAllBytes));
      go(
          () -> {
            while (true) {
              client.getOutputStream().write(1);
              Thread.sleep(5);
            }
          });
    }
  }

  /** Reading a queued goroutine's stack must not leave it queued twice. */
  private static void dumpBesideSpinners() throws InterruptedException {
    int spinners = 10;
    for (int count = 0; count < spinners; count++) {
      go(() -> Faults.spin(() -> false));
    }
    while (Scheduler.global().stats().preemptions() < 3L * spinners) {
      Thread.sleep(5);
    }
    for (int count = 0; count < 5; count++) {
      Diagnostics.dump();
    }
    long queued = Scheduler.global().stats().queuedGoroutines();
    if (queued > 2L * spinners) {
      throw new AssertionError(queued + " places in the queues for " + spinners + " goroutines");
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
