package dev.heddle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.heddle.testing.Await;
import dev.heddle.testing.Certificates;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The JDK's TLS clients keep their behaviour on virtual threads under the agent. */
class JdkTlsIT {
  private static HttpsServer server;

  @BeforeAll
  static void startServer() throws Exception {
    server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(new HttpsConfigurator(Certificates.KEYED));
    server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    server.createContext("/silent", unused -> {});
    server.createContext(
        "/echo",
        exchange -> {
          try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
          }
        });
    server.start();
  }

  @AfterAll
  static void stopServer() {
    server.stop(0);
  }

  private static <T> FutureTask<T> start(Callable<T> body, boolean thenInterrupt) throws Exception {
    var task = new FutureTask<>(body);
    Thread thread = Thread.startVirtualThread(task);
    Await.until("it waits or ends", () -> thread.getState() != Thread.State.RUNNABLE);
    if (thenInterrupt) {
      thread.interrupt();
    }
    return task;
  }

  @Test
  void httpClientEchoesTimesOutAndIsInterrupted() throws Exception {
    URI root = URI.create("https://127.0.0.1:" + server.getAddress().getPort());
    var executor = Executors.newVirtualThreadPerTaskExecutor();
    var client =
        HttpClient.newBuilder().sslContext(Certificates.TRUSTING).executor(executor).build();
    try {
      for (int size : new int[] {1, 20_000, 2_000_000}) {
        assertThat(start(() -> ServersIT.echoes(client, root, size), false).get()).isTrue();
      }
      var silent = HttpRequest.newBuilder(root.resolve("/silent"));
      var endless = silent.build();
      var limited = silent.timeout(Duration.ofMillis(100)).build();
      assertThatThrownBy(start(() -> client.send(limited, BodyHandlers.discarding()), false)::get)
          .hasCauseInstanceOf(HttpTimeoutException.class);
      assertThatThrownBy(start(() -> client.send(endless, BodyHandlers.discarding()), true)::get)
          .hasCauseInstanceOf(InterruptedException.class);
    } finally {
      client.shutdownNow();
    }
  }

  @Test
  void anSslSocketTimesOutAndIsClosedOrInterrupted() throws Exception {
    for (int round = 0; round < 6; round++) {
      try (var socket = (SSLSocket) Certificates.TRUSTING.getSocketFactory().createSocket()) {
        socket.connect(server.getAddress());
        assertThat(start(socket::getSession, false).get().isValid()).isTrue();
        socket.setSoTimeout(20);
        assertThatThrownBy(start(socket.getInputStream()::read, false)::get)
            .hasCauseInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(0);
        boolean interrupt = round % 2 == 0;
        FutureTask<Integer> reader = start(socket.getInputStream()::read, interrupt);
        if (interrupt) {
          assertThatThrownBy(reader::get).hasCauseInstanceOf(SocketException.class);
        } else {
          socket.close();
          // As without the agent, the end of the stream races with the closing of the descriptor.
          assertThat(reader)
              .satisfiesAnyOf(
                  unused ->
                      assertThatThrownBy(reader::get).hasCauseInstanceOf(SocketException.class),
                  unused -> assertThat(reader.resultNow()).isEqualTo(-1));
        }
      }
    }
  }
}
