package dev.heddle.websocket;

import dev.heddle.net.Conn;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The first line and the headers of an HTTP/1.1 request or response. */
record HttpHead(String firstLine, List<Map.Entry<String, String>> fields) {
  static final int BAD_REQUEST = 400;
  static final int TARGET_TOO_LONG = 414;
  static final int HEADERS_TOO_LARGE = 431;
  static final String VERSION = "13";
  static final int KEY_BYTES = 16;

  private static final String KEY_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  private static final Pattern TOKEN = Pattern.compile("[-!#$%&'*+.^_`|~0-9A-Za-z]+");
  private static final char DELETE = 0x7f;

  /** Reads a head of at most {@code limit} bytes, and nothing after it. */
  static HttpHead read(Conn conn, int limit) throws IOException {
    String firstLine = null;
    var fields = new ArrayList<Map.Entry<String, String>>();
    for (int left = limit; ; ) {
      byte[] bytes = left == 0 ? null : readLine(conn, left);
      if (bytes == null) {
        throw firstLine == null
            ? new Violation(
                TARGET_TOO_LONG, "the first line is past the limit of " + limit + " bytes")
            : new Violation(
                HEADERS_TOO_LARGE, "the headers are past the limit of " + limit + " bytes");
      }
      left -= bytes.length;
      String line = decode(bytes);
      if (firstLine == null) {
        firstLine = line.isEmpty() ? null : line;
      } else if (line.isEmpty()) {
        return new HttpHead(firstLine, fields);
      } else {
        fields.add(parseField(line));
      }
    }
  }

  private static byte @Nullable [] readLine(Conn conn, int limit) throws IOException {
    try {
      return conn.readUntil((byte) '\n', limit);
    } catch (ProtocolException tooLong) {
      return null;
    }
  }

  /** A line is UTF-8 if it can be, and otherwise ISO 8859-1, in which browsers send headers. */
  private static String decode(byte[] line) throws Violation {
    int ending = line.length > 1 && line[line.length - 2] == '\r' ? 2 : 1;
    byte[] bytes = Arrays.copyOf(line, line.length - ending);
    for (byte each : bytes) {
      if (isControl(Byte.toUnsignedInt(each))) {
        throw new Violation(BAD_REQUEST, "a line has a control character");
      }
    }
    String text = Utf8.decode(bytes);
    return text != null ? text : new String(bytes, StandardCharsets.ISO_8859_1);
  }

  private static boolean isControl(int character) {
    return (character < ' ' && character != '\t') || character == DELETE;
  }

  private static Map.Entry<String, String> parseField(String line) throws Violation {
    int colon = line.indexOf(':');
    if (colon < 0 || !isToken(line.substring(0, colon))) {
      throw new Violation(BAD_REQUEST, "a header has no valid name");
    }
    return Map.entry(line.substring(0, colon), line.substring(colon + 1).trim());
  }

  static boolean isToken(String text) {
    return TOKEN.matcher(text).matches();
  }

  /** Refuses what is not a token, which a header's name and a subprotocol must be. */
  static String checkToken(String what, String text) {
    if (!isToken(Objects.requireNonNull(text, what + " is null"))) {
      throw new IllegalArgumentException(
          what + " \"" + escape(text) + "\" may have only letters, digits and !#$%&'*+-.^_`|~");
    }
    return text;
  }

  static List<String> checkSubprotocols(String... names) {
    return Arrays.stream(names)
        .map(name -> checkToken("the subprotocol", name))
        .distinct()
        .toList();
  }

  /** A header of the program's, which must not be one that frames the message or the upgrade. */
  static Map.Entry<String, String> customField(String name, String value) {
    if (checkToken("the header name", name)
        .matches("(?i)Connection|Upgrade|Content-Length|Transfer-Encoding|Sec-WebSocket-.*")) {
      throw new IllegalArgumentException("the header " + name + " is set by the library");
    }
    return Map.entry(name, Objects.requireNonNull(value, "the header's value is null"));
  }

  /** The value of each header of this name, in any case. */
  List<String> values(String name) {
    var values = new ArrayList<String>();
    for (var field : fields) {
      if (field.getKey().equalsIgnoreCase(name)) {
        values.add(field.getValue());
      }
    }
    return values;
  }

  @Nullable String first(String name) {
    List<String> values = values(name);
    return values.isEmpty() ? null : values.getFirst();
  }

  /** The elements of the comma-separated lists in the headers of this name. */
  List<String> elements(String name) {
    var elements = new ArrayList<String>();
    for (String value : values(name)) {
      for (String element : value.split(",", -1)) {
        if (!element.trim().isEmpty()) {
          elements.add(element.trim());
        }
      }
    }
    return elements;
  }

  boolean lists(String name, String element) {
    return elements(name).stream().anyMatch(element::equalsIgnoreCase);
  }

  /** The bytes to send. No value can end its line, whatever it holds. */
  byte[] encode() {
    var text = new StringBuilder(firstLine).append("\r\n");
    for (var field : fields) {
      text.append(field.getKey()).append(": ").append(escape(field.getValue())).append("\r\n");
    }
    return text.append("\r\n").toString().getBytes(StandardCharsets.UTF_8);
  }

  private static String escape(String value) {
    var escaped = new StringBuilder();
    for (int index = 0; index < value.length(); index++) {
      char character = value.charAt(index);
      if (isControl(character)) {
        escaped.append("%%%02X".formatted((int) character));
      } else {
        escaped.append(character);
      }
    }
    return escaped.toString();
  }

  /** The {@code Sec-WebSocket-Accept} that answers a {@code Sec-WebSocket-Key}. */
  static String answerTo(String key) {
    try {
      byte[] joined = (key + KEY_SUFFIX).getBytes(StandardCharsets.US_ASCII);
      return Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-1").digest(joined));
    } catch (NoSuchAlgorithmException requiredOfEveryJdk) {
      throw new AssertionError(requiredOfEveryJdk);
    }
  }
}
