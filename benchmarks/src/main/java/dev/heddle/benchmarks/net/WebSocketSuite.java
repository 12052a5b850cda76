package dev.heddle.benchmarks.net;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;
import java.util.List;

/**
 * A WebSocket server that echoes text, beside Netty's. Both have the same TLS, or neither has any.
 */
public final class WebSocketSuite implements Suite {
  @Override
  public void run(Report report) throws IOException, InterruptedException {
    Trial plain = Trial.pinned("websocket", 0);
    for (Trial trial :
        List.of(plain, plain.withTls().warmedFor(ServersSuite.LONG_WARM_UP_SECONDS))) {
      String scheme = trial.tls() ? "wss" : "ws";
      Contender[] contenders = {trial.heddle("Heddle"), trial.netty()};
      for (int count : new int[] {1800, 18_000}) {
        String setting = " on " + count + " " + scheme + " connections";
        IdleMemory.compare(
            report,
            "Idle" + setting + ", bytes each",
            trial.unpinned(),
            scheme + "-idle",
            count,
            contenders);
        trial.compare(
            report, "Echo" + setting, Trial.generator(scheme + "-echo", count), contenders);
      }
    }
    // Each connection takes three descriptors on Conscrypt, so there is no row for 18,000.
    Trial secure = plain.withTls().unpinned();
    IdleMemory.compare(
        report,
        "Idle on 1800 wss connections on Conscrypt, bytes each",
        secure,
        "wss-idle",
        1800,
        Trial.onConscrypt("Heddle", secure.heddle("Heddle")),
        Trial.onConscrypt("Netty", secure.netty()));
  }
}
