package dev.heddle.examples;

import static dev.heddle.examples.Example.line;
import static dev.heddle.examples.Example.send;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.net.Conn;
import java.io.IOException;
import java.net.SocketException;
import java.util.List;
import org.junit.jupiter.api.Test;

final class GatewayIT {
  private static String ask(Conn conn, String request) throws IOException {
    send(conn, request + "\n");
    return line(conn);
  }

  @Test
  void aSlowSubscriberIsDroppedAndAPromptOneMissesNothing() throws Exception {
    try (var gateway = new Example("Gateway", List.of());
        Conn prompt = gateway.dial();
        Conn slow = gateway.dial();
        Conn publisher = gateway.dial()) {
      assertThat(ask(prompt, "SUB news")).isEqualTo("OK");
      assertThat(ask(slow, "sub news\r")).isEqualTo("OK");
      assertThat(ask(publisher, "PUB news")).startsWith("ERR");
      assertThat(ask(publisher, "PUB other two words")).isEqualTo("OK 0");
      String padding = "x".repeat(30_000);
      int published = 0;
      for (String reply = "OK 2"; !reply.equals("OK 1"); published++) {
        reply = ask(publisher, "PUB news " + published + " " + padding);
        assertThat(line(prompt)).isEqualTo("MSG news " + published + " " + padding);
        assertThat(published).isLessThan(2000);
      }
      assertThat(published).isGreaterThan(30);
      assertThatThrownBy(slow.inputStream()::readAllBytes).isInstanceOf(SocketException.class);
      assertThat(ask(prompt, "UNSUB news")).isEqualTo("OK");
      assertThat(ask(publisher, "PUB news last")).isEqualTo("OK 0");
    }
  }
}
