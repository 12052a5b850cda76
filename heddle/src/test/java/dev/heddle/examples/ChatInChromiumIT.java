package dev.heddle.examples;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.heddle.net.Listener;
import dev.heddle.testing.Await;
import dev.heddle.websocket.ClientSocket;
import dev.heddle.websocket.Response;
import dev.heddle.websocket.WebSocketClient;
import dev.heddle.websocket.WebSocketServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * The chat page in headless Chromium, which {@code -Dchromium=COMMAND} names. The browser is driven
 * through its DevTools protocol, and so is also a server for Heddle's client.
 */
@EnabledIfSystemProperty(named = "chromium", matches = ".+")
final class ChatInChromiumIT {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final WebSocketClient CLIENT =
      WebSocketClient.builder().maxMessageBytes(16 << 20).build();

  private Process browser;
  private ClientSocket devTools;
  private String session;
  private int calls;

  @BeforeEach
  void startBrowser() throws Exception {
    Path profile = Files.createTempDirectory(Path.of("target"), "chromium").toAbsolutePath();
    String flags =
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
            + " --disable-component-update --disable-sync --no-proxy-server --disable-dev-shm-usage"
            + " --remote-debugging-port=0"
            + (System.getProperty("user.name").equals("root") ? " --no-sandbox" : "");
    var command = new ProcessBuilder(System.getProperty("chromium"), "--user-data-dir=" + profile);
    command.command().addAll(List.of(flags.split(" ", -1)));
    command.command().add("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    command.command().add("about:blank");
    browser =
        command.redirectErrorStream(true).redirectOutput(profile.resolve("log").toFile()).start();
    Path announced = profile.resolve("DevToolsActivePort");
    Await.until(
        "the browser listens",
        () -> Files.exists(announced) && Files.readAllLines(announced).size() == 2);
    devTools = CLIENT.connect("ws://127.0.0.1:" + String.join("", Files.readAllLines(announced)));
  }

  @AfterEach
  void stopBrowser() throws InterruptedException {
    List<ProcessHandle> children = browser.descendants().toList();
    browser.destroy();
    browser.waitFor(5, TimeUnit.SECONDS);
    browser.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  private JsonNode call(String method, Map<String, ?> parameters) throws Exception {
    var request = JSON.createObjectNode().put("id", ++calls).put("method", method);
    request.set("params", JSON.valueToTree(parameters));
    if (!method.startsWith("Target.")) {
      request.put("sessionId", session);
    }
    devTools.send(request.toString());
    JsonNode reply;
    do {
      reply = JSON.readTree(devTools.receive().text());
    } while (reply.path("id").asInt() != calls);
    return reply.path("result");
  }

  private void open(String address) throws Exception {
    String page = call("Target.createTarget", Map.of("url", address)).get("targetId").asText();
    session =
        call("Target.attachToTarget", Map.of("targetId", page, "flatten", true))
            .get("sessionId")
            .asText();
  }

  private String evaluate(String script) throws Exception {
    return call("Runtime.evaluate", Map.of("expression", script, "awaitPromise", true))
        .at("/result/value")
        .asText();
  }

  private void awaitText(String id, String text) throws Exception {
    Await.until(
        id + " shows " + text,
        () -> evaluate("document.getElementById('" + id + "').textContent").contains(text));
  }

  @Test
  void thePageChatsShowsTextAsTextAndHearsOfTheEndWhileAForeignPageIsRefused() throws Exception {
    try (var chat = new Example("Chat", List.of());
        ClientSocket friend = CLIENT.connect("ws://127.0.0.1:" + chat.port + "/kitchen");
        WebSocketServer foreign =
            WebSocketServer.builder()
                .onGet(request -> Response.html("<p id=state>foreign"))
                .start(Listener.listen("127.0.0.1:0"))) {
      open("http://127.0.0.1:" + foreign.port() + "/");
      awaitText("state", "foreign");
      String attempt =
          "new Promise(done => { const socket = new WebSocket('ws://127.0.0.1:%d/kitchen');"
              + " socket.onopen = socket.onerror = event => done(event.type) })";
      assertThat(evaluate(attempt.formatted(chat.port))).isEqualTo("error");
      assertThat(evaluate(attempt.formatted(foreign.port()))).isEqualTo("open");

      open("http://127.0.0.1:" + chat.port + "/#kitchen");
      awaitText("state", "In the room /kitchen");
      // Chromium sends a message of this size in fragments.
      evaluate("text.value = 'é😀'.repeat(50000); send.click()");
      assertThat(friend.receive().text()).isEqualTo("é😀".repeat(50_000));
      friend.send("<img src=x>");
      awaitText("log", "é😀<img src=x>");
      assertThat(evaluate("document.images.length")).isEqualTo("0");
      chat.process.toHandle().destroy();
      awaitText("state", "Closed: 1001");
    }
  }
}
