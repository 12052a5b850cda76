package dev.heddle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Scheduler;
import dev.heddle.testing.Jvm;
import io.opentelemetry.javaagent.OpenTelemetryAgent;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;

/** OpenTelemetry's agent changes virtual threads and executors, and retransforms the JDK. */
class OpenTelemetryIT {
  /** Heddle comes second, where it must find virtual threads still unused. */
  @Test
  void aRequestIsTracedWhileHeddlePreemptsAndPolls() throws Exception {
    Jvm.Result result =
        Jvm.plain()
            .with("-javaagent:" + Jvm.sourceOf(OpenTelemetryAgent.class), "-javaagent:" + Jvm.JAR)
            .with("-Dheddle.required", "-Dheddle.procs=1", "-XX:TieredStopAtLevel=1")
            .with("-Dotel.traces.exporter=none", "-Dotel.metrics.exporter=none")
            .with("-Dotel.logs.exporter=none", "-Dotel.javaagent.logging=none")
            .with(
                "-XX:-PrintWarnings") // The JVM would warn that OpenTelemetry limits class sharing.
            .run(Program.class);
    assertThat(result.succeeded().out()).contains("traceparent: 00-");
    assertThat(result.err()).isEmpty();
  }

  /** Makes a request of itself beside a spinner on the only processor, and prints its head. */
  static final class Program {
    public static void main(String[] arguments) throws Exception {
      Thread.startVirtualThread(
          () -> {
            while (true) {
              Thread.onSpinWait();
            }
          });
      try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
          var executor = Executors.newVirtualThreadPerTaskExecutor()) {
        var served = executor.submit(() -> serve(listener));
        String host = listener.getInetAddress().getHostAddress();
        var page = new URI("http", null, host, listener.getLocalPort(), "/", null, null).toURL();
        assertThat(executor.submit(() -> page.openStream().read()).get()).isEqualTo('!');
        System.out.println(served.get());
      }
      while (Scheduler.global().stats().preemptions() == 0) {
        Thread.startVirtualThread(() -> {}).join();
      }
    }

    private static String serve(ServerSocket listener) throws Exception {
      try (Socket client = listener.accept()) {
        var lines =
            new BufferedReader(
                new InputStreamReader(client.getInputStream(), StandardCharsets.US_ASCII));
        var head = lines.lines().takeWhile(line -> !line.isEmpty()).toList();
        String reply = "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n!";
        client.getOutputStream().write(reply.getBytes(StandardCharsets.US_ASCII));
        return String.join("\n", head);
      }
    }
  }
}
