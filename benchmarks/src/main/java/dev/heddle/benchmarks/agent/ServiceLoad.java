package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Contender;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Loads for the service of {@link ServiceSuite}. Any answer but success fails the run. */
record ServiceLoad(int port) {
  private static final int QUICK_A_SECOND = 200;
  private static final int QUICK_A_HEALTH_CHECK = 5;
  private static final long SECOND = 1_000_000_000;

  /** Rates a second and a minute, and 99th percentiles in milliseconds. */
  record Mixed(double quickRate, double computeRate, double quickTail, double healthTail) {}

  /** Asks for queries and JSON in turn on 32 connections, and returns the replies a second. */
  double saturate(int seconds) throws IOException, InterruptedException {
    Path script =
        Files.writeString(
            Path.of("benchmarks/target/service.lua"),
            """
            local turn = 0
            request = function()
              turn = turn + 1
              return wrk.format(nil, turn % 2 == 0 and "/query" or "/json")
            end
            """);
    var command = List.of("wrk", "-t1", "-c32", "-d" + seconds, "-s" + script, "" + uri("/"));
    String output = new Contender("wrk", command).output();
    Matcher rate = Pattern.compile("Requests/sec:\\s*(\\S+)").matcher(output);
    if (output.contains("Non-2xx") || !rate.find()) {
      throw new IOException(output);
    }
    return Double.parseDouble(rate.group(1));
  }

  /** How much of the computation the idle service does in a second. */
  int roundsInASecond() throws IOException {
    int rounds = 3_000_000;
    get("/compute?rounds=" + rounds);
    long start = System.nanoTime();
    return (int) (rounds * SECOND / (get("/compute?rounds=" + rounds) - start));
  }

  /**
   * Keeps twice as many computations going as there are cores, and sends quick requests and health
   * checks at a fixed rate. Each is timed from when it was due.
   */
  Mixed mix(int fewestRounds, int mostRounds, int seconds)
      throws InterruptedException, ExecutionException {
    var computers = new ArrayList<Future<Double>>();
    var quick = new ArrayList<Future<Long>>();
    var health = new ArrayList<Future<Long>>();
    long start = System.nanoTime();
    long end = start + seconds * SECOND;
    try (var threads = Executors.newCachedThreadPool()) {
      for (int index = 0; index < 2 * Runtime.getRuntime().availableProcessors(); index++) {
        computers.add(threads.submit(() -> computeUntil(fewestRounds, mostRounds, end)));
      }
      for (int turn = 0; turn < seconds * QUICK_A_SECOND; turn++) {
        long due = start + turn * SECOND / QUICK_A_SECOND;
        LockSupport.parkNanos(due - System.nanoTime());
        String path = turn % 2 == 0 ? "/query" : "/json";
        quick.add(threads.submit(() -> get(path) - due));
        if (turn % QUICK_A_HEALTH_CHECK == 0) {
          health.add(threads.submit(() -> get("/actuator/health") - due));
        }
      }
    }
    double elapsedSeconds = (double) (System.nanoTime() - start) / SECOND;
    double computations = 0;
    for (Future<Double> computer : computers) {
      computations += computer.get();
    }
    long inTime = 0;
    for (int turn = 0; turn < quick.size(); turn++) {
      inTime += turn * SECOND / QUICK_A_SECOND + quick.get(turn).get() <= end - start ? 1 : 0;
    }
    return new Mixed(
        (double) inTime / seconds, computations * 60 / elapsedSeconds, tail(quick), tail(health));
  }

  private double computeUntil(int fewestRounds, int mostRounds, long end) throws IOException {
    int count = 1;
    var random = ThreadLocalRandom.current();
    while (get("/compute?rounds=" + random.nextInt(fewestRounds, mostRounds + 1)) < end) {
      count++;
    }
    return count;
  }

  private static double tail(List<Future<Long>> waits) {
    long[] sorted = waits.stream().mapToLong(Future::resultNow).sorted().toArray();
    return sorted[sorted.length * 99 / 100] / 1e6;
  }

  /** Returns when the reply was complete. */
  private long get(String path) throws IOException {
    try (InputStream reply = uri(path).toURL().openStream()) {
      reply.readAllBytes();
    }
    return System.nanoTime();
  }

  private URI uri(String path) {
    return URI.create("http://127.0.0.1:" + port + path);
  }
}
