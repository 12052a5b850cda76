package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** A {@link Service} in a process of its own. */
final class RunningServer implements AutoCloseable {
  /** The server's totals at one moment. */
  record Sample(long nanos, long cpuNanos, long replies) {}

  final String address;
  private final Process process;

  RunningServer(Contender contender) throws IOException {
    process = contender.start();
    address = "127.0.0.1:" + answer();
  }

  Sample sample() throws IOException {
    long replies = ask("replies");
    return new Sample(System.nanoTime(), cpuNanos(), replies);
  }

  /** The sum over the threads, since the process's own total counts in steps of 10 ms. */
  private long cpuNanos() throws IOException {
    long total = 0;
    try (var threads = Files.newDirectoryStream(Path.of("/proc/" + process.pid() + "/task"))) {
      for (Path thread : threads) {
        try {
          total += Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
        } catch (IOException ended) {
          // That spoils one window, which the median leaves out.
        }
      }
    }
    return total;
  }

  /** The bytes in use after a collection, on the heap and off it. */
  long memory() throws IOException {
    return ask("memory");
  }

  private long ask(String question) throws IOException {
    process.outputWriter().append(question).append('\n').flush();
    return answer();
  }

  private long answer() throws IOException {
    String line = process.inputReader().readLine();
    if (line == null) {
      throw new IOException("the server has ended");
    }
    return Long.parseLong(line);
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().completeOnTimeout(process, 5, TimeUnit.SECONDS).join().destroyForcibly();
  }
}
