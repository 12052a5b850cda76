package dev.heddle.diag.planted;

import dev.heddle.Go;
import dev.heddle.Holdback;
import dev.heddle.Scheduler;
import dev.heddle.diag.Diagnostics;
import dev.heddle.diag.DiagnosticsMXBean;
import dev.heddle.testing.Await;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import javax.management.JMX;
import javax.management.ObjectName;

/**
 * A program for the agent that has a deadlock and many parked threads, and takes on further faults
 * on command. It answers each line of its input with one line, and ends with its input.
 */
public final class Service {
  private static final int PARKED = 1000;
  private static final int HOGS = 4;

  private final List<Thread> running = new ArrayList<>();
  private volatile boolean stopping;

  private Service() {}

  public static void main(String[] arguments) throws Exception {
    var unused = new Tangle(Thread.ofVirtual().factory());
    for (int count = 0; count < PARKED; count++) {
      Thread.startVirtualThread(Service::parkForEver);
    }
    var service = new Service();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    System.out.println("ready");
    for (String command; (command = input.readLine()) != null; ) {
      System.out.println(service.perform(command));
    }
  }

  private static void parkForEver() {
    while (true) {
      LockSupport.park();
    }
  }

  private Object perform(String command) throws Exception {
    return switch (command) {
      case "hog" -> hog();
      case "outlast the hogs" -> outlastHogs();
      case "preemptions" -> Scheduler.global().stats().preemptions();
      case "enable through JMX" -> enableThroughJmx();
      case "fill the heap" -> fillHeap();
      case "stop" -> stop();
      default -> throw new IllegalArgumentException(command);
    };
  }

  /**
   * Starts hogs of which half can be stopped at a check and half only paused, and lets them take
   * turns.
   */
  private String hog() throws Exception {
    long before = Scheduler.global().stats().preemptions();
    for (int count = 0; count < HOGS / 2; count++) {
      running.add(Go.go("looper", this::loop));
      running.add(Go.go("recurser", () -> recurse(60)));
    }
    Await.until(
        "they take turns", () -> Scheduler.global().stats().preemptions() > before + 10 * HOGS);
    return "hogging";
  }

  private void loop() {
    while (!stopping) {
      // A call of onSpinWait here would put the goroutine behind the others.
    }
  }

  /** It has no loop, and so no check. */
  private long recurse(int depth) {
    return depth == 0 || stopping ? 1 : recurse(depth - 1) + recurse(depth - 1);
  }

  /** Returns once every hog is on a worker at the same time, which no preempted one is. */
  private String outlastHogs() throws Exception {
    Await.until("no hog is stopped", () -> Scheduler.global().stats().runningGoroutines() >= HOGS);
    Go.go(() -> Thread.sleep(1)).join();
    return "all run";
  }

  private String enableThroughJmx() throws Exception {
    Diagnostics.registerMBean();
    var bean =
        JMX.newMXBeanProxy(
            ManagementFactory.getPlatformMBeanServer(),
            new ObjectName(DiagnosticsMXBean.NAME),
            DiagnosticsMXBean.class);
    bean.disablePreemption();
    long before = bean.getSchedulers().get("heddle").preemptions();
    bean.enablePreemption();
    Await.until(
        "hogs are stopped again", () -> Scheduler.global().stats().preemptions() > before + HOGS);
    return bean.getFeatures().stream().filter(feature -> feature.active()).count() + " features";
  }

  /**
   * Starts computations that would not all fit in the heap, and returns the dump's line about them.
   */
  private String fillHeap() throws Exception {
    int bytes = (int) (Runtime.getRuntime().maxMemory() / 5);
    for (int count = 0; count < 20; count++) {
      running.add(
          Go.go(
              () -> {
                byte[] held = new byte[stopping ? 1 : bytes];
                try {
                  Faults.spin(() -> stopping);
                } finally {
                  Reference.reachabilityFence(held);
                }
              }));
    }
    Await.until(
        "they are held back",
        () -> {
          Holdback holdback = Scheduler.global().stats().holdback();
          return holdback.reason() == Holdback.Reason.MEMORY && holdback.seconds() > 0.05;
        });
    return Diagnostics.dump()
        .lines()
        .filter(line -> line.contains("holds work back"))
        .toList()
        .toString();
  }

  private String stop() throws InterruptedException {
    stopping = true;
    for (Thread thread : running) {
      thread.join();
    }
    running.clear();
    stopping = false;
    return "stopped";
  }
}
