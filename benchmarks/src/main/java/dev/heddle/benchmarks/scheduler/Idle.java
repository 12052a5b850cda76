package dev.heddle.benchmarks.scheduler;

import dev.heddle.Go;
import dev.heddle.net.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** Prints the milliseconds of CPU that a process spends in a minute of waiting for a client. */
public final class Idle {
  private static final int SECONDS = 5;

  private Idle() {}

  /** The argument is {@code heddle} or {@code jdk}. */
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("heddle")) {
      Listener listener = Listener.listen("127.0.0.1:0");
      Go.go(listener::accept);
    } else {
      var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
      Thread.startVirtualThread(new FutureTask<>(listener::accept));
    }
    for (int warmUp = 0; warmUp < 10; warmUp++) {
      threadsCpuNanos();
      Thread.sleep(100);
    }
    long start = threadsCpuNanos();
    Thread.sleep(Duration.ofSeconds(SECONDS));
    System.out.println((threadsCpuNanos() - start) / 1e6 * 60 / SECONDS);
  }

  /** The process's CPU time, in steps of 10 ms. */
  static long processCpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  /** The exact CPU time of every thread but the caller, which does the measuring. */
  private static long threadsCpuNanos() throws IOException {
    Path own = Path.of("/proc/thread-self").toRealPath().getFileName();
    long sum = 0;
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      for (Path thread : threads.filter(thread -> !thread.endsWith(own)).toList()) {
        sum += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
      }
    }
    return sum;
  }
}
