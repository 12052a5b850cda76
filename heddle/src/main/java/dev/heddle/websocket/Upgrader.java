package dev.heddle.websocket;

import dev.heddle.net.Conn;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The server's side of the opening handshake: reads a connection's request and answers it. */
record Upgrader(
    Responder onUpgrade,
    Responder onGet,
    Origins origins,
    List<String> subprotocols,
    int maxHeadBytes,
    Duration timeout,
    Limits limits) {
  static final Response UPGRADE_REQUIRED = upgradeRequired("this address speaks WebSocket");

  private static final Response NOT_ALLOWED =
      Response.text(405, "only GET and HEAD are allowed\n").withHeader("Allow", "GET, HEAD");
  private static final Response WRONG_VERSION =
      upgradeRequired("only WebSocket version 13 is spoken here");
  private static final Response FOREIGN = Response.text(403, "the page's origin is not allowed\n");
  private static final Response LATE = Response.text(408, "the request did not arrive in time\n");
  private static final Response FAILED = Response.text(500, "internal error\n");
  private static final Response DRAINING = Response.text(503, "the server is shutting down\n");

  /** A socket that has yet to send its acceptance, and the request that asked for it. */
  record Accepted(WebSocket socket, Request request) {}

  private static Response upgradeRequired(String text) {
    return Response.text(426, text + "\n")
        .with(Map.entry("Upgrade", "websocket"))
        .with(Map.entry("Sec-WebSocket-Version", HttpHead.VERSION));
  }

  /** Reads and judges the request. Returns null once it has sent any answer but an acceptance. */
  @Nullable Accepted upgrade(Conn conn) throws IOException {
    Request request = null;
    Response response;
    try {
      conn.setReadDeadline(Instant.now().plus(timeout));
      // Browsers open connections that they may never use, and shutdown need not wait for those.
      conn.draining().call(() -> conn.peek(1));
      request = new Request(HttpHead.read(conn, maxHeadBytes), conn);
      conn.setReadDeadline(null);
      response = respond(request, conn);
    } catch (Violation violation) {
      response = Response.text(violation.code, violation.getMessage() + "\n");
    } catch (SocketTimeoutException late) {
      response = LATE;
    }
    if (request != null && response.status == Response.SWITCHING) {
      return accept(conn, request, response);
    }
    conn.setWriteDeadline(Instant.now().plus(timeout));
    conn.write(response.encode(request == null || !request.method.equals("HEAD")));
    return null;
  }

  private Response respond(Request request, Conn conn) throws Violation {
    HttpHead head = request.head;
    if (!request.method.equals("GET") && !request.method.equals("HEAD")) {
      return NOT_ALLOWED;
    } else if (conn.draining().isCancelled()) {
      return DRAINING;
    } else if (!head.lists("Upgrade", "websocket")) {
      return ask(onGet, request, false);
    }
    checkUpgrade(request);
    if (!head.values("Sec-WebSocket-Version").equals(List.of(HttpHead.VERSION))) {
      return WRONG_VERSION;
    }
    checkKey(head.values("Sec-WebSocket-Key"));
    String host = Objects.requireNonNull(head.first("Host"));
    for (String origin : head.values("Origin")) {
      if (!origins.allows(origin, host, conn.tlsSession() != null)) {
        return FOREIGN;
      }
    }
    return ask(onUpgrade, request, true);
  }

  private static void checkUpgrade(Request request) throws Violation {
    HttpHead head = request.head;
    if (!request.isHttp11 || !request.method.equals("GET")) {
      throw new Violation(HttpHead.BAD_REQUEST, "an upgrade must be a GET of HTTP/1.1");
    } else if (!head.lists("Connection", "upgrade")) {
      throw new Violation(HttpHead.BAD_REQUEST, "the Connection header does not list Upgrade");
    } else if (head.first("Transfer-Encoding") != null
        || !head.values("Content-Length").stream().allMatch("0"::equals)) {
      throw new Violation(HttpHead.BAD_REQUEST, "an upgrade may have no body");
    }
  }

  private static void checkKey(List<String> keys) throws Violation {
    try {
      if (keys.size() == 1
          && Base64.getDecoder().decode(keys.getFirst()).length == HttpHead.KEY_BYTES) {
        return;
      }
    } catch (IllegalArgumentException notBase64) {
      // It is refused like any other wrong key.
    }
    throw new Violation(HttpHead.BAD_REQUEST, "an upgrade needs one Sec-WebSocket-Key of 16 bytes");
  }

  /** Asks the program. What it throws is reported here, and the peer learns nothing of it. */
  private static Response ask(Responder responder, Request request, boolean upgrade) {
    try {
      Response response =
          Objects.requireNonNull(responder.respond(request), "the response is null");
      String chosen = response.subprotocol;
      if (response.status == Response.SWITCHING && !upgrade) {
        throw new IllegalStateException("onGet accepted " + request + ", which is no upgrade");
      } else if (chosen != null && !request.subprotocols().contains(chosen)) {
        throw new IllegalStateException("the client did not offer the subprotocol " + chosen);
      }
      return response;
    } catch (InterruptedException cut) {
      return DRAINING;
    } catch (Exception | Error failure) {
      WebSocket.reportUncaught(failure);
      return FAILED;
    }
  }

  private Accepted accept(Conn conn, Request request, Response response) {
    String chosen =
        response.subprotocol != null
            ? response.subprotocol
            : subprotocols.stream()
                .filter(request.subprotocols()::contains)
                .findFirst()
                .orElse(null);
    String key = Objects.requireNonNull(request.header("Sec-WebSocket-Key"));
    var socket = new WebSocket(conn, limits, chosen, response.encodeAcceptance(key, chosen));
    socket.attach(response.attachment);
    return new Accepted(socket, request);
  }
}
