package dev.heddle.benchmarks.net;

import dev.heddle.Go;
import dev.heddle.benchmarks.net.Service.Mode;
import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.net.PacketConn;
import dev.heddle.net.Server;
import dev.heddle.websocket.WebSocketServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The {@link Service} on Heddle. A fourth argument picks the way of reading. */
final class HeddleServer {
  private static final int MOST_QUEUED = 1 << 20;
  private static final int LONGEST_LINE = 1024;

  private final Service service;
  private final @Nullable Path file;
  private final Set<Conn> audience = ConcurrentHashMap.newKeySet();

  private HeddleServer(Service service) throws IOException {
    this.service = service;
    file = service.mode == Mode.FILE ? service.replyFile() : null;
  }

  public static void main(String[] arguments) throws Exception {
    var service = new Service(arguments);
    var server = new HeddleServer(service);
    service.report(
        switch (service.mode) {
          case UDP -> server.echo();
          case WEBSOCKET -> server.echoMessages();
          default -> server.serve(arguments[3]);
        });
  }

  /** The heartbeat is on, but so slow that no ping meets a load that is suspended. */
  private int echoMessages() throws Exception {
    WebSocketServer.Builder builder =
        WebSocketServer.builder()
            .heartbeat(Duration.ofHours(1))
            .onText(
                (socket, text) -> {
                  socket.send(text);
                  service.replies.increment();
                });
    if (service.tls) {
      builder.tls(Service.keys());
    }
    return builder.start(Listener.listen("127.0.0.1:0")).port();
  }

  private int serve(String style) throws Exception {
    Server.Builder builder = Server.builder().onOpen(this::open);
    switch (style) {
      case "onConnection" -> builder.onConnection(this::readAll);
      case "onRequest" -> builder.onRequest(this::readBuffered);
      case "lines" -> builder.onRequest(this::readLines);
      default -> throw new IllegalArgumentException(style);
    }
    if (service.tls) {
      builder.tls(Service.keys());
    }
    if (service.mode == Mode.BROADCAST) {
      builder.onClose((conn, cause) -> audience.remove(conn));
    }
    return builder.start(Listener.listen("127.0.0.1:0")).port();
  }

  private void open(Conn conn) throws IOException {
    conn.attach(new Requests(service));
    if (service.mode == Mode.BROADCAST) {
      audience.add(conn);
      conn.write(service.reply);
    }
  }

  private static Requests requestsOf(Conn conn) {
    return Objects.requireNonNull(conn.attachment(Requests.class));
  }

  private void readAll(Conn conn) throws IOException {
    Requests requests = requestsOf(conn);
    ByteBuffer buffer = ByteBuffer.allocate(service.bufferSize());
    while (conn.isOpen() && conn.read(buffer.clear()) >= 0) {
      reply(conn, requests.count(buffer.flip()));
    }
  }

  private void readBuffered(Conn conn) throws IOException {
    int count = requestsOf(conn).count(conn.peek(conn.buffered()));
    conn.skip(conn.buffered());
    reply(conn, count);
  }

  /** The convenient way: a fresh deadline, then each header and the body as arrays. */
  private void readLines(Conn conn) throws IOException {
    conn.setDeadline(Instant.now().plusSeconds(30));
    int length;
    do {
      length = conn.readUntil((byte) '\n', LONGEST_LINE).length;
    } while (length > 2);
    conn.readExactly(service.requestBody);
    reply(conn, 1);
  }

  private void reply(Conn conn, int count) throws IOException {
    for (int left = count; left > 0; left--) {
      if (service.mode == Mode.BROADCAST) {
        broadcast();
        continue;
      }
      if (file == null) {
        conn.write(service.reply);
      } else {
        conn.sendFile(file);
      }
      service.replies.increment();
      if (service.mode == Mode.CLOSE) {
        conn.close();
      }
    }
  }

  private void broadcast() throws IOException {
    for (Conn member : audience) {
      if (!member.offer(service.reply, MOST_QUEUED)) {
        member.abort();
      }
    }
    service.replies.add(audience.size());
  }

  private int echo() throws IOException {
    PacketConn socket = PacketConn.listen("127.0.0.1:0");
    Go.go(
        () -> {
          for (ByteBuffer buffer = ByteBuffer.allocate(2048); socket.isOpen(); buffer.clear()) {
            PacketConn.Packet packet = socket.receive(buffer);
            socket.send(buffer.flip(), packet.source());
            service.replies.increment();
          }
        });
    return socket.port();
  }
}
