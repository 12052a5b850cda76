package dev.heddle.websocket;

import dev.heddle.net.Conn;
import java.net.SocketAddress;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** The HTTP request with which a connection begins. All its text comes from the peer. */
public final class Request {
  private static final int VERSION_NOT_SUPPORTED = 505;
  private static final Pattern FIRST_LINE =
      Pattern.compile(
          "(?<method>\\S+) (?:(?i:https?|wss?)://[^/?\\s]+|(?=/))(?<path>/[^?\\s]*)?(?:\\?(?<query>\\S*))?"
              + " HTTP/(?<major>\\d)\\.(?<minor>\\d)");

  /** Browsers send a percent sign as it was typed, if no two digits follow it. */
  private static final Pattern LONE_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

  final HttpHead head;
  final String method;
  final boolean isHttp11;
  private final Conn conn;
  private final String rawPath;
  private final String query;

  Request(HttpHead head, Conn conn) throws Violation {
    Matcher line = FIRST_LINE.matcher(head.firstLine());
    if (!line.matches()) {
      throw new Violation(HttpHead.BAD_REQUEST, "the request line is malformed");
    }
    if (!line.group("major").equals("1")) {
      throw new Violation(VERSION_NOT_SUPPORTED, "only HTTP/1.1 is spoken here");
    }
    this.head = head;
    this.conn = conn;
    method = line.group("method");
    isHttp11 = !line.group("minor").equals("0");
    rawPath = line.group("path") == null ? "/" : line.group("path");
    query = line.group("query") == null ? "" : line.group("query");
    if (isHttp11 && head.values("Host").size() != 1) {
      throw new Violation(HttpHead.BAD_REQUEST, "the request needs one Host header");
    }
  }

  /** The path, with its percent escapes decoded as UTF-8. It starts with a slash. */
  public String path() {
    return decode(rawPath.replace("+", "%2B"));
  }

  /** The path as it was sent. */
  public String rawPath() {
    return rawPath;
  }

  /** The query as it was sent, without its question mark. It is empty if there is none. */
  public String query() {
    return query;
  }

  /** The first decoded value of a query parameter, or null if there is none. */
  public @Nullable String parameter(String name) {
    List<String> values = parameters(name);
    return values.isEmpty() ? null : values.getFirst();
  }

  /** Every decoded value of a query parameter. */
  public List<String> parameters(String name) {
    var values = new ArrayList<String>();
    for (String pair : query.split("&", -1)) {
      String[] parts = pair.split("=", 2);
      if (!pair.isEmpty() && decode(parts[0]).equals(name)) {
        values.add(parts.length == 1 ? "" : decode(parts[1]));
      }
    }
    return values;
  }

  private static String decode(String text) {
    return URLDecoder.decode(LONE_PERCENT.matcher(text).replaceAll("%25"), StandardCharsets.UTF_8);
  }

  /** The first header of this name, in any case, or null if there is none. */
  public @Nullable String header(String name) {
    return head.first(name);
  }

  /** Every header, in a new map that ignores the case of names. */
  public Map<String, List<String>> headers() {
    var all = new TreeMap<String, List<String>>(String.CASE_INSENSITIVE_ORDER);
    for (var field : head.fields()) {
      all.computeIfAbsent(field.getKey(), name -> new ArrayList<>()).add(field.getValue());
    }
    return all;
  }

  /** The subprotocols that the client offers, in its order. */
  public List<String> subprotocols() {
    return head.elements("Sec-WebSocket-Protocol");
  }

  /** The address of the client. */
  public SocketAddress remoteAddress() {
    return conn.remoteAddress();
  }

  /** The TLS session, which has any certificates of the client's, or null without TLS. */
  public @Nullable SSLSession tlsSession() {
    return conn.tlsSession();
  }

  /** The method and the path. The query is left out, since it often holds a secret. */
  @Override
  public String toString() {
    return method + " " + rawPath;
  }
}
