package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;

/** Servers in {@code onRequest} mode, TLS and UDP, beside Netty and Go. */
public final class ServersSuite implements Suite {
  private static final int MEGABYTE = 1 << 20;

  /** The JIT compiler shares the one core, TLS is much code, and large transfers make few calls. */
  static final int LONG_WARM_UP_SECONDS = 16;

  @Override
  public void run(Report report) throws IOException, InterruptedException {
    Trial small = Trial.pinned("keep", 0);
    for (int connections : new int[] {1800, 18_000}) {
      idleMemory(report, small.unpinned(), connections);
    }
    small.compare(
        report,
        "Small request, 256 connections",
        small.wrk(256),
        small.heddle("onRequest"),
        small.netty(),
        small.go(),
        small.heddle("lines"));
    for (int connections : new int[] {1800, 18_000}) {
      compare(
          report, "Small request, " + connections + " connections", small, small.wrk(connections));
    }
    Trial churn = Trial.pinned("close", 0);
    compare(report, "Short connection", churn, churn.wrk(64));
    Trial broadcast = Trial.pinned("broadcast", 0);
    compare(report, "Broadcast to 1800, a delivery", broadcast, Trial.generator("broadcast", 1800));
    Trial bulk = Trial.pinned("keep", 8 * MEGABYTE).warmedFor(LONG_WARM_UP_SECONDS);
    compare(report, "Bulk, 8 MB each way", bulk, bulk.wrk(1));
    Trial file = Trial.pinned("file", MEGABYTE).warmedFor(LONG_WARM_UP_SECONDS);
    compare(report, "File of 1 MB", file, file.wrk(8));
    compare(report, "UDP echo", Trial.pinned("udp", 0), Trial.generator("udp", 4));
    Trial secure = small.withTls().warmedFor(LONG_WARM_UP_SECONDS);
    compare(report, "TLS small request", secure, secure.wrk(256));
    Trial secureBulk = Trial.pinned("keep", MEGABYTE).withTls().warmedFor(LONG_WARM_UP_SECONDS);
    compare(report, "TLS 1 MB each way", secureBulk, secureBulk.wrk(8));
    compare(
        report,
        "TLS handshake",
        churn.withTls().warmedFor(LONG_WARM_UP_SECONDS),
        Trial.generator("handshake", 8));
    secureBulk.compare(
        report,
        "Conscrypt 1 MB each way",
        secureBulk.wrk(8),
        Trial.onConscrypt("Heddle", secureBulk.heddle("onRequest")),
        Trial.onConscrypt("Netty", secureBulk.netty()),
        secureBulk.go());
    // Netty leaves closed engines to the collector, and runs out of descriptors at this rate.
    Trial secureChurn = churn.withTls().warmedFor(LONG_WARM_UP_SECONDS);
    secureChurn.compare(
        report,
        "Conscrypt handshake",
        Trial.generator("handshake", 8),
        Trial.onConscrypt("Heddle", secureChurn.heddle("onRequest")),
        secureChurn.go());
  }

  private static void compare(Report report, String workload, Trial trial, Trial.Load load)
      throws IOException, InterruptedException {
    Contender heddle = trial.heddle("onRequest");
    trial.compare(report, workload, load, heddle, heddle.withAgent(), trial.netty(), trial.go());
  }

  private static void idleMemory(Report report, Trial trial, int connections)
      throws IOException, InterruptedException {
    String workload = "Idle connection, bytes, at " + connections;
    IdleMemory.compare(
        report,
        workload,
        trial,
        "idle",
        connections,
        trial.heddle("onRequest"),
        trial.netty(),
        trial.jdk(),
        trial.heddle("onConnection"),
        trial.go());
  }
}
