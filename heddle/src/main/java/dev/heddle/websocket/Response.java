package dev.heddle.websocket;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a {@link Request}: an upgrade's acceptance, or a status and a small body. It is
 * immutable.
 */
public final class Response {
  static final int SWITCHING = 101;

  private static final Response ACCEPT =
      new Response(SWITCHING, List.of(), new byte[0], null, null);
  private static final int OK = 200;
  private static final int NO_CONTENT = 204;
  private static final int NOT_MODIFIED = 304;
  private static final int LAST_STATUS = 599;

  final int status;
  final @Nullable String subprotocol;
  final @Nullable Object attachment;
  private final List<Map.Entry<String, String>> fields;
  private final byte[] body;

  private Response(
      int status,
      List<Map.Entry<String, String>> fields,
      byte[] body,
      @Nullable String subprotocol,
      @Nullable Object attachment) {
    this.status = status;
    this.fields = fields;
    this.body = body;
    this.subprotocol = subprotocol;
    this.attachment = attachment;
  }

  /** Accepts an upgrade. */
  public static Response accept() {
    return ACCEPT;
  }

  /**
   * Accepts an upgrade, and attaches {@code state}, such as the user who logged in, to the socket.
   */
  public static Response accept(@Nullable Object state) {
    return new Response(SWITCHING, List.of(), ACCEPT.body, null, state);
  }

  /** A status from 200 to 599 with plain text. As the answer to an upgrade, it is a refusal. */
  public static Response text(int status, String text) {
    return of(status, "text/plain; charset=utf-8", text.getBytes(StandardCharsets.UTF_8));
  }

  /** A page with the status 200. */
  public static Response html(String page) {
    return of(OK, "text/html; charset=utf-8", page.getBytes(StandardCharsets.UTF_8));
  }

  /** A status from 200 to 599 with any body. */
  public static Response of(int status, String contentType, byte[] body) {
    if (status < OK || status > LAST_STATUS) {
      throw new IllegalArgumentException(
          "the status is " + status + ", and must be from 200 to 599");
    }
    var type = HttpHead.customField("Content-Type", contentType);
    return new Response(status, List.of(type), body.clone(), null, null);
  }

  /**
   * The same with one more header. The value is sent as UTF-8, with line breaks and other control
   * characters percent-encoded, so it may be a user's text.
   *
   * @throws IllegalArgumentException if the name is malformed, or one that the library sets
   */
  public Response withHeader(String name, String value) {
    return with(HttpHead.customField(name, value));
  }

  Response with(Map.Entry<String, String> field) {
    var more = new ArrayList<>(fields);
    if (field.getKey().equalsIgnoreCase("Content-Type")) {
      more.removeIf(earlier -> earlier.getKey().equalsIgnoreCase("Content-Type"));
    }
    more.add(field);
    return new Response(status, more, body, subprotocol, attachment);
  }

  /**
   * The same acceptance with one of {@link Request#subprotocols}, in place of the server's choice.
   */
  public Response withSubprotocol(String name) {
    if (status != SWITCHING) {
      throw new IllegalStateException("only an acceptance has a subprotocol");
    }
    return new Response(
        status, fields, body, HttpHead.checkToken("the subprotocol", name), attachment);
  }

  /** The bytes of an acceptance. */
  byte[] encodeAcceptance(String key, @Nullable String chosen) {
    var all = new ArrayList<Map.Entry<String, String>>();
    all.add(Map.entry("Upgrade", "websocket"));
    all.add(Map.entry("Connection", "Upgrade"));
    all.add(Map.entry("Sec-WebSocket-Accept", HttpHead.answerTo(key)));
    if (chosen != null) {
      all.add(Map.entry("Sec-WebSocket-Protocol", chosen));
    }
    all.addAll(fields);
    return new HttpHead("HTTP/1.1 101 Switching Protocols", all).encode();
  }

  /** The parts of any other response, after which the connection closes. */
  byte[][] encode(boolean withBody) {
    boolean empty = status == NO_CONTENT || status == NOT_MODIFIED;
    var all = new ArrayList<>(fields);
    if (!empty) {
      all.add(Map.entry("Content-Length", Integer.toString(body.length)));
    }
    // A browser must not take a user's text in the body for a page.
    all.add(Map.entry("X-Content-Type-Options", "nosniff"));
    boolean upgrade = fields.stream().anyMatch(field -> field.getKey().equals("Upgrade"));
    all.add(Map.entry("Connection", upgrade ? "Upgrade, close" : "close"));
    byte[] head = new HttpHead("HTTP/1.1 " + status + " " + phrase(), all).encode();
    return withBody && !empty ? new byte[][] {head, body} : new byte[][] {head};
  }

  /** Clients go by the number, and HTTP lets the phrase be empty. */
  private String phrase() {
    return switch (status) {
      case 200 -> "OK";
      case 400 -> "Bad Request";
      case 401 -> "Unauthorized";
      case 403 -> "Forbidden";
      case 404 -> "Not Found";
      case 405 -> "Method Not Allowed";
      case 408 -> "Request Timeout";
      case 426 -> "Upgrade Required";
      case 429 -> "Too Many Requests";
      case 500 -> "Internal Server Error";
      case 503 -> "Service Unavailable";
      default -> "";
    };
  }
}
