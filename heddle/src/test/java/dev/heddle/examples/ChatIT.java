package dev.heddle.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.net.Conn;
import dev.heddle.websocket.ClientSocket;
import dev.heddle.websocket.WebSocketClient;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

final class ChatIT {
  @Test
  void aMessageReachesItsWholeRoomAndNoOtherAndEveryoneHearsOfTheEnd() throws Exception {
    WebSocketClient client = WebSocketClient.builder().build();
    try (var chat = new Example("Chat", List.of());
        Conn browser = chat.dial();
        ClientSocket speaker = client.connect("ws://127.0.0.1:" + chat.port + "/kitchen");
        ClientSocket hearer = client.connect("ws://127.0.0.1:" + chat.port + "/kitchen?who=me");
        ClientSocket outsider = client.connect("ws://127.0.0.1:" + chat.port + "/garden")) {
      speaker.send("<b>thé</b>");
      assertThat(speaker.receive().text()).isEqualTo("<b>thé</b>");
      assertThat(hearer.receive().text()).isEqualTo("<b>thé</b>");
      outsider.send("alone");
      assertThat(outsider.receive().text()).isEqualTo("alone");
      Example.send(browser, "GET / HTTP/1.0\r\n\r\n");
      assertThat(new String(browser.inputStream().readAllBytes(), StandardCharsets.UTF_8))
          .startsWith("HTTP/1.1 200 OK")
          .contains("text/html", "new WebSocket");
      chat.process.toHandle().destroy();
      for (ClientSocket member : List.of(speaker, hearer, outsider)) {
        assertThat(member.awaitClose().code()).isEqualTo(1001);
      }
    }
  }
}
