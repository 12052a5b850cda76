package dev.heddle.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.heddle.net.Listener;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Deque;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;

/** Starts servers and peers on loopback, and closes them after each test. */
class Fixture {
  /** The server's sockets as they open, and how each ended. */
  final BlockingQueue<WebSocket> opened = new LinkedBlockingQueue<>();

  final BlockingQueue<CloseStatus> closes = new LinkedBlockingQueue<>();
  WebSocketServer server;

  private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();

  /** A client's socket, and the peer that plays its server. */
  record Dialled(ClientSocket socket, Peer peer) {}

  <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable resource; (resource = owned.poll()) != null; ) {
      resource.close();
    }
  }

  WebSocketServer.Builder echo() {
    return WebSocketServer.builder()
        .onOpen((socket, request) -> opened.add(socket))
        .onText(WebSocket::send)
        .onBinary(WebSocket::send)
        .onClose((socket, status) -> closes.add(status));
  }

  void start(WebSocketServer.Builder builder) throws IOException {
    server = own(builder.start(Listener.listen("127.0.0.1:0")));
  }

  Peer connect() throws IOException {
    return own(Peer.connect(server.port()));
  }

  String address() {
    return "ws://127.0.0.1:" + server.port();
  }

  /** Connects a client to a peer, which sends a correct acceptance as {@code tamper} changes it. */
  Dialled dial(WebSocketClient.Builder builder, UnaryOperator<String> tamper) throws Exception {
    try (Listener listener = Listener.listen("127.0.0.1:0")) {
      var accepting =
          new FutureTask<>(
              () -> {
                Peer peer = own(new Peer(listener.accept(), false));
                String key = peer.readHead().replaceAll("(?s).*Key: (\\S+).*", "$1");
                byte[] joined = (key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8);
                byte[] digest = MessageDigest.getInstance("SHA-1").digest(joined);
                String acceptance =
                    "HTTP/1.1 101 OK\r\nupgrade: WebSocket\r\nconnection: upgrade\r\nsec-websocket-accept: "
                        + Base64.getEncoder().encodeToString(digest)
                        + "\r\n\r\n";
                peer.conn.write(tamper.apply(acceptance).getBytes(UTF_8));
                return peer;
              });
      Thread.ofPlatform().daemon().start(accepting);
      ClientSocket socket = own(builder.build().connect("ws://" + listener));
      return new Dialled(socket, accepting.get());
    }
  }

  static byte[] random(int length) {
    var bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }
}
