package dev.heddle.websocket;

import static dev.heddle.websocket.Peer.UPGRADE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.heddle.Context;
import dev.heddle.Select;
import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.testing.Certificates;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;

/** The opening handshake, from both sides. */
final class UpgradeTest extends Fixture {
  /** The head of an acceptance, or the whole of any other response. */
  private String ask(String request) throws IOException {
    try (var peer = new Peer(Conn.dial("127.0.0.1:" + server.port()), true)) {
      peer.conn.write(request.getBytes(UTF_8));
      String head = peer.readHead();
      return head.contains(" 101 ")
          ? head
          : head + new String(peer.conn.inputStream().readAllBytes(), UTF_8);
    }
  }

  private void assertStatus(int status, String request) throws IOException {
    assertThat(ask(request)).as(request).startsWith("HTTP/1.1 " + status + " ");
  }

  private static String with(String header) {
    return UPGRADE.replace("\r\n\r\n", "\r\n" + header + "\r\n\r\n");
  }

  @Test
  void ordinarySpellingsOfAnUpgradeAreAccepted() throws Exception {
    start(echo());
    assertThat(ask(UPGRADE)).contains("\r\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n");
    assertStatus(101, UPGRADE.replace("Connection: Upgrade", "connection:keep-alive ,\tUPGRADE "));
    assertStatus(101, UPGRADE.replace("websocket", "WebSocket"));
    assertStatus(101, "\r\n" + UPGRADE.replace("\r\n", "\n"));
    assertStatus(101, UPGRADE.replace("GET /", "GET http://here.test"));
    assertStatus(101, with("Content-Length: 0"));
    assertThat(ask(with("Sec-WebSocket-Extensions: permessage-deflate")))
        .contains(" 101 ")
        .doesNotContain("deflate");
  }

  @Test
  void aFrameRightBehindTheRequestIsHandled() throws Exception {
    start(echo());
    Peer peer = own(new Peer(Conn.dial("127.0.0.1:" + server.port()), true));
    peer.conn.write(UPGRADE.getBytes(UTF_8), peer.frame(Peer.TEXT, "eager".getBytes(UTF_8)));
    assertThat(peer.readHead()).contains(" 101 ");
    peer.expect(Peer.TEXT, "eager");
  }

  @Test
  void eachFaultGetsItsStatusAndOpensNoSocket() throws Exception {
    start(echo().maxHeaderBytes(UPGRADE.length() + 100));
    assertStatus(405, UPGRADE.replace("GET", "POST"));
    assertStatus(505, UPGRADE.replace("1.1", "2.0"));
    assertStatus(414, UPGRADE.replace("GET /", "GET /" + "x".repeat(400)));
    assertStatus(431, with("A: " + "x".repeat(96)));
    assertThat(ask(UPGRADE.replace(": 13", ": 8")))
        .contains(" 426 ", "\r\nSec-WebSocket-Version: 13\r\n");
    for (String request :
        List.of(
            "nonsense\r\n\r\n",
            UPGRADE.replace("GET", "HEAD"),
            UPGRADE.replace("1.1", "1.0"),
            UPGRADE.replace("GET /", "GET x"),
            UPGRADE.replace("Host: here.test\r\n", ""),
            UPGRADE.replace("Connection: Upgrade", "Connection: close"),
            UPGRADE.replace("dGhl", ""),
            UPGRADE.replace("dGhl", "!!!!"),
            UPGRADE.replace("Key", "Lock"),
            with("Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ=="),
            with("Host: there.test"),
            with("Content-Length: 1"),
            with("Transfer-Encoding: chunked"),
            with("Name : space before the colon"),
            with(" folded: line"),
            with("Name: bare\rreturn"),
            with("Name: \0"))) {
      assertStatus(400, request);
    }
    assertThat(opened).isEmpty();
    assertStatus(101, with("A: " + "x".repeat(95)));
  }

  @Test
  void aRequestThatDoesNotComeGets408() throws Exception {
    start(echo().handshakeTimeout(Duration.ofMillis(20)));
    assertStatus(408, "");
  }

  @Test
  void aPlainRequestGetsASmallAnswer() throws Exception {
    start(echo());
    assertThat(ask("GET / HTTP/1.0\r\n\r\n")).contains(" 426 ", "\r\nUpgrade: websocket\r\n");
    start(echo().onGet(request -> Response.text(request.path().equals("/empty") ? 204 : 200, "é")));
    String get = "GET /health HTTP/1.1\r\nHost: here.test\r\nUpgrade: h2c\r\n\r\n";
    assertThat(ask(get))
        .startsWith("HTTP/1.1 200 OK\r\n")
        .contains("Length: 2\r\n")
        .endsWith("\r\n\r\né");
    assertThat(ask(get.replace("GET", "HEAD"))).contains("Length: 2\r\n").endsWith("\r\n\r\n");
    assertThat(ask(get.replace("health", "empty"))).doesNotContain("Length").endsWith("\r\n\r\n");
  }

  @Test
  void theHandlerSeesTheRequestAndItsStateReachesTheSocket() throws Exception {
    start(echo().onUpgrade(Response::accept));
    ask(
        with("X-Tag: one\r\nx-tag: twö")
            .replace("GET /", "GET /a%20b+c/%C3%A9%?q=x+y%26&q&r=100%&s={|}"));
    Request request = opened.take().attachment(Request.class);
    assertThat(request.path()).isEqualTo("/a b+c/é%");
    assertThat(request.rawPath()).isEqualTo("/a%20b+c/%C3%A9%");
    assertThat(request.query()).isEqualTo("q=x+y%26&q&r=100%&s={|}");
    assertThat(request.parameters("q")).containsExactly("x y&", "");
    assertThat(request.parameter("r")).isEqualTo("100%");
    assertThat(request.parameter("absent")).isNull();
    assertThat(request.header("X-TAG")).isEqualTo("one");
    assertThat(request.headers().get("X-TAG")).containsExactly("one", "twö");
  }

  @Test
  void usersTextInAReplyHeaderStaysText() throws Exception {
    start(
        echo()
            .onUpgrade(
                request -> Response.accept().withHeader("X-Name", request.parameter("name"))));
    // The low bytes of U+010D and U+010A are a carriage return and a line feed.
    assertThat(ask(UPGRADE.replace("GET /", "GET /?name=a%0D%0ASet-Cookie:+x%00%C4%8D%C4%8A")))
        .endsWith("\r\nX-Name: a%0D%0ASet-Cookie: x%00\u010d\u010a\r\n\r\n");
    for (String name : List.of("A: b\r\nC", "", "content-length", "Sec-WebSocket-Extensions")) {
      assertThatThrownBy(() -> Response.accept().withHeader(name, ""))
          .isInstanceOf(IllegalArgumentException.class);
    }
  }

  @Test
  void aHandlersFaultIsReportedAndTheClientGetsOnly500() throws Exception {
    var reported = new LinkedBlockingQueue<Throwable>();
    Responder faulty =
        request -> {
          Thread.currentThread()
              .setUncaughtExceptionHandler((thread, failure) -> reported.add(failure));
          return switch (request.path()) {
            case "/" -> Response.accept().withSubprotocol("unoffered");
            case "/null" -> null;
            default -> throw new IOException("secret");
          };
        };
    start(echo().onUpgrade(faulty).onGet(faulty));
    for (String request :
        List.of(
            UPGRADE,
            UPGRADE.replace("GET /", "GET /null"),
            UPGRADE.replace("GET /", "GET /x"),
            "GET / HTTP/1.0\r\n\r\n")) {
      assertThat(ask(request)).startsWith("HTTP/1.1 500 ").doesNotContain("secret");
      assertThat(reported.remove()).isNotNull();
    }
  }

  @Test
  void onlyTheServersOwnOriginAndThoseAllowedMayConnect() throws Exception {
    start(echo().allowOrigins("HTTPS://App.test:443/", "http://localhost:3000"));
    for (String origin :
        List.of(
            "http://here.test",
            "https://HERE.test",
            "http://here.test:80",
            "https://app.test",
            "http://localhost:3000")) {
      assertStatus(101, with("Origin: " + origin));
    }
    for (String origin :
        List.of(
            "null",
            "",
            "*",
            "http://here.test:81",
            "http://here.test.evil.test",
            "http://app.test",
            "http://localhost",
            "http://here.test@evil.test")) {
      assertStatus(403, with("Origin: " + origin));
    }
    assertStatus(101, with("Origin: http://[::1]:81").replace("here.test", "[::1]:81"));
    start(echo().allowOrigins("*"));
    assertStatus(101, with("Origin: null"));
    assertThatThrownBy(() -> echo().allowOrigins("app.test")).hasMessageContaining("SCHEME://HOST");
  }

  @Test
  void theServersFirstSubprotocolThatIsOfferedWinsUnlessTheHandlerChooses() throws Exception {
    start(
        echo()
            .subprotocols("v2", "v1")
            .onUpgrade(
                request ->
                    request.query().isEmpty()
                        ? Response.accept()
                        : Response.accept().withSubprotocol(request.query())));
    WebSocketClient client = WebSocketClient.builder().subprotocols("v1", "v2", "v0").build();
    assertThat(own(client.connect(address())).subprotocol()).isEqualTo("v2");
    assertThat(opened.take().subprotocol()).isEqualTo("v2");
    assertThat(own(client.connect(address() + "?v0")).subprotocol()).isEqualTo("v0");
    assertThat(ask(with("Sec-WebSocket-Protocol: v3")))
        .contains(" 101 ")
        .doesNotContain("Protocol:");
  }

  @Test
  void theClientSendsItsHeadersAndReportsARefusal() throws Exception {
    start(
        echo()
            .onUpgrade(
                request ->
                    "Bearer key".equals(request.header("Authorization"))
                        ? Response.accept().withHeader("X-Path", request.path())
                        : Response.text(401, "who?").withHeader("WWW-Authenticate", "Bearer")));
    WebSocketClient known = WebSocketClient.builder().header("Authorization", "Bearer key").build();
    assertThat(own(known.connect(address() + "/é")).header("x-path")).isEqualTo("/é");
    WebSocketClient stranger = WebSocketClient.builder().build();
    var refusal =
        catchThrowableOfType(UpgradeRefusedException.class, () -> stranger.connect(address()));
    assertThat(refusal.status()).isEqualTo(401);
    assertThat(refusal.header("WWW-Authenticate")).isEqualTo("Bearer");
    for (String address :
        List.of(
            "127.0.0.1:1",
            "ftp://127.0.0.1",
            "ws://me@127.0.0.1",
            "ws://127.0.0.1/#part",
            "ws:///")) {
      assertThatThrownBy(() -> stranger.connect(address))
          .isInstanceOf(IllegalArgumentException.class);
    }
  }

  @Test
  void theClientChecksTheAcceptance() throws Exception {
    List<UnaryOperator<String>> faults =
        List.of(
            head -> head.replace("accept: ", "accept: A"),
            head -> head.replace("WebSocket", "h2c"),
            head -> head.replace("connection: upgrade", "connection: close"),
            head -> head.replace("OK", "OK\r\nSec-WebSocket-Extensions: permessage-deflate"),
            head -> head.replace("OK", "OK\r\nSec-WebSocket-Protocol: unoffered"),
            head -> head.replace("HTTP/1.1", "SSH-2.0"));
    for (UnaryOperator<String> fault : faults) {
      assertThatThrownBy(() -> dial(WebSocketClient.builder(), fault))
          .isInstanceOf(ProtocolException.class);
    }
    assertThat(
            dial(WebSocketClient.builder(), head -> "HTTP/1.1 103\r\n\r\n" + head)
                .socket()
                .isOpen())
        .isTrue();
  }

  @Test
  void connectingEndsAtTheTimeoutOrWithItsContext() throws Exception {
    String silent = "ws://" + own(Listener.listen("127.0.0.1:0"));
    assertThatThrownBy(
            () -> WebSocketClient.builder().timeout(Duration.ofMillis(20)).build().connect(silent))
        .isInstanceOf(SocketTimeoutException.class);
    Context context = Context.background().child();
    assertThatThrownBy(
            () -> {
              start(
                  echo()
                      .onUpgrade(
                          request -> {
                            context.cancel();
                            Select.await(server.draining().done());
                            return Response.accept();
                          }));
              WebSocketClient.builder().build().connect(context, address());
            })
        .isInstanceOf(CancellationException.class);
  }

  @Test
  void overTlsTheServerIsVerifiedAndAPlainPageIsForeign() throws Exception {
    start(echo().tls(Certificates.KEYED));
    String address = "wss://localhost:" + server.port();
    WebSocketClient.Builder trusting = WebSocketClient.builder().tls(Certificates.TRUSTING);
    ClientSocket socket = own(trusting.build().connect(address));
    socket.send(random(100_000));
    assertThat(socket.receive().bytes()).isEqualTo(random(100_000));
    socket.close();
    assertThat(socket.awaitClose())
        .isEqualTo(new CloseStatus(1000, "", null))
        .isEqualTo(closes.take());
    assertThatThrownBy(() -> WebSocketClient.builder().build().connect(address))
        .isInstanceOf(SSLHandshakeException.class);
    assertThatThrownBy(
            () ->
                trusting.header("Origin", address.replace("wss", "http")).build().connect(address))
        .hasMessageContaining("403");
  }
}
