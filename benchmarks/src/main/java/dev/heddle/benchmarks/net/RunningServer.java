package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import java.io.IOException;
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
    long cpuNanos = process.info().totalCpuDuration().orElseThrow().toNanos();
    return new Sample(System.nanoTime(), cpuNanos, replies);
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
