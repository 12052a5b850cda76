package dev.heddle.benchmarks.agent;

import io.helidon.webserver.WebServer;
import java.util.logging.LogManager;

/** Serves an "ok" page on loopback and prints its port. With an argument, it then exits. */
public final class HelidonServer {
  private HelidonServer() {}

  /** See the class. */
  public static void main(String[] arguments) {
    LogManager.getLogManager().reset();
    WebServer server =
        WebServer.builder()
            .host("127.0.0.1")
            .routing(routes -> routes.get("/", (_, response) -> response.send("ok")))
            .build()
            .start();
    System.out.println(server.port());
    if (arguments.length > 0) {
      Runtime.getRuntime().halt(0);
    }
  }
}
