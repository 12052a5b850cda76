package dev.heddle.benchmarks.agent;

import io.helidon.webserver.WebServer;
import java.util.logging.LogManager;

/** Helidon with one "ok" page. As a program, it starts the server and exits. */
public final class HelidonServer {
  private HelidonServer() {}

  /** See the class. */
  public static void main(String[] arguments) {
    start(() -> {});
    Runtime.getRuntime().halt(0);
  }

  /** Starts it on loopback, and returns its port. */
  public static int start(Runnable afterReply) {
    LogManager.getLogManager().reset();
    return WebServer.builder()
        .host("127.0.0.1")
        .routing(
            routes ->
                routes.get(
                    "/",
                    (request, response) -> {
                      response.send("ok");
                      afterReply.run();
                    }))
        .build()
        .start()
        .port();
  }
}
