package dev.heddle.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Await;
import io.helidon.webserver.WebServer;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.VirtualThreadPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Web servers on virtual threads serve correctly, while more requests compute than there are Ps.
 */
class ServersIT {
  private static final int COMPUTING = 8;

  private final AtomicInteger computing = new AtomicInteger();
  private volatile boolean stop;

  private byte[] respond(String path, InputStream body) throws IOException {
    assertThat(Thread.currentThread().toString()).contains("@heddle-worker");
    if (path.equals("/compute")) {
      computing.incrementAndGet();
      while (!stop) {
        Thread.onSpinWait();
      }
    }
    return path.equals("/echo") ? body.readAllBytes() : "ok".getBytes(UTF_8);
  }

  private void exercise(int port) throws Exception {
    URI root = URI.create("http://127.0.0.1:" + port);
    try (var clients = Executors.newVirtualThreadPerTaskExecutor();
        var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
      var compute = HttpRequest.newBuilder(root.resolve("/compute")).build();
      var slow =
          IntStream.range(0, COMPUTING)
              .mapToObj(
                  unused -> clients.submit(() -> client.send(compute, BodyHandlers.ofString())))
              .toList();
      try {
        Await.until("all compute", () -> computing.get() == COMPUTING);
        var health = HttpRequest.newBuilder(root.resolve("/health")).build();
        for (int round = 0; round < 20; round++) {
          assertThat(client.send(health, BodyHandlers.ofString()).body()).isEqualTo("ok");
        }
        var echoes =
            IntStream.range(0, 21)
                .mapToObj(power -> clients.submit(() -> echoes(client, root, 1 << power)))
                .toList();
        for (var echo : echoes) {
          assertThat(echo.get()).isTrue();
        }
      } finally {
        stop = true;
      }
      for (var response : slow) {
        assertThat(response.get().body()).isEqualTo("ok");
      }
    }
  }

  static boolean echoes(HttpClient client, URI root, int size) throws Exception {
    var sent = new byte[size];
    new Random(size).nextBytes(sent);
    var request =
        HttpRequest.newBuilder(root.resolve("/echo")).POST(BodyPublishers.ofByteArray(sent));
    return ByteBuffer.wrap(sent)
        .equals(ByteBuffer.wrap(client.send(request.build(), BodyHandlers.ofByteArray()).body()));
  }

  @Test
  void helidon() throws Exception {
    WebServer server =
        WebServer.builder()
            .host("127.0.0.1")
            .routing(
                routes ->
                    routes.any(
                        (request, response) -> {
                          InputStream body =
                              request.content().hasEntity()
                                  ? request.content().inputStream()
                                  : InputStream.nullInputStream();
                          response.send(respond(request.path().path(), body));
                        }))
            .build()
            .start();
    try {
      exercise(server.port());
    } finally {
      server.stop();
    }
  }

  @Test
  void jetty() throws Exception {
    var server = new Server(new VirtualThreadPool());
    var connector = new ServerConnector(server);
    connector.setHost("127.0.0.1");
    server.addConnector(connector);
    server.setHandler(
        new Handler.Abstract() {
          @Override
          public boolean handle(Request request, Response response, Callback done)
              throws IOException {
            byte[] body =
                respond(request.getHttpURI().getPath(), Content.Source.asInputStream(request));
            response.write(true, ByteBuffer.wrap(body), done);
            return true;
          }
        });
    server.start();
    try {
      exercise(connector.getLocalPort());
    } finally {
      server.stop();
    }
  }

  @Test
  void tomcat(@TempDir Path folder) throws Exception {
    var tomcat = new Tomcat();
    tomcat.setSilent(true);
    tomcat.setBaseDir(folder.toString());
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    tomcat.getConnector().setProperty("useVirtualThreads", "true");
    var servlet =
        new HttpServlet() {
          @Override
          protected void service(HttpServletRequest request, HttpServletResponse response)
              throws IOException {
            response
                .getOutputStream()
                .write(respond(request.getRequestURI(), request.getInputStream()));
          }
        };
    Tomcat.addServlet(tomcat.addContext("", null), "all", servlet).addMapping("/*");
    tomcat.start();
    try {
      exercise(tomcat.getConnector().getLocalPort());
    } finally {
      tomcat.stop();
      tomcat.destroy();
    }
  }
}
