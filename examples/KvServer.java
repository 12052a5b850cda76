import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.net.Server;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A key-value server that speaks Redis's protocol, with one goroutine for each connection.
 *
 * <pre>
 * bin/heddle examples/KvServer.java 6379
 * redis-cli -p 6379 set greeting hello
 * </pre>
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public final class KvServer {
  private static final int LONGEST_LINE = 64 << 10;
  private static final int LARGEST_VALUE = 16 << 20;
  private static final int LARGEST_COMMAND = 64 << 20;
  private static final int MOST_WORDS = 1 << 20;
  private static final int REPLY_BATCH = 64 << 10;

  /** Strings hold one byte a character, so any bytes pass through unchanged. */
  private static final Map<String, String> store = new HashMap<>();

  private final Conn conn;
  private StringBuilder replies = new StringBuilder();

  /** A view of the connection's buffer. What lies before its position has been parsed. */
  private ByteBuffer input = ByteBuffer.allocate(0);

  private KvServer(Conn conn) {
    this.conn = conn;
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 1 || !arguments[0].matches("\\d+")) {
      System.err.println("usage: KvServer PORT");
      System.exit(2);
    }
    Listener listener = Listener.listen("127.0.0.1:" + arguments[0]);
    Server server =
        Server.builder()
            .maxBuffered(LARGEST_VALUE + 2)
            .onConnection(conn -> new KvServer(conn).serve())
            .start(listener);
    System.out.println("listening on " + listener);
    server.await();
  }

  private void serve() throws IOException {
    try {
      while (true) {
        List<String> command = readCommand();
        if (!command.isEmpty()) {
          execute(command.getFirst(), command.subList(1, command.size()));
        }
        if (replies.length() >= REPLY_BATCH) {
          flush();
        }
      }
    } catch (EOFException clientLeft) {
      // Every reply was sent before the read that found the end.
    } catch (ProtocolException malformed) {
      error("Protocol error: " + malformed.getMessage());
      flush();
      // Closing with input unread would reset the connection, and might lose the reply.
      conn.closeWrite();
      conn.setReadDeadline(Instant.now().plusSeconds(2));
      conn.inputStream().transferTo(OutputStream.nullOutputStream());
    }
  }

  private void execute(String name, List<String> arguments) {
    int count = arguments.size();
    boolean fits =
        switch (name.toUpperCase(Locale.ROOT)) {
          case "PING" -> count == 0 ? status("PONG") : count == 1 && bulk(arguments.getFirst());
          case "ECHO" -> count == 1 && bulk(arguments.getFirst());
          case "GET" -> count == 1 && get(arguments.getFirst());
          case "STRLEN" -> count == 1 && integer(length(arguments.getFirst()));
          case "INCR" -> count == 1 && increment(arguments.getFirst());
          case "DEL" -> count >= 1 && integer(delete(arguments));
          case "SET" -> count == 2 && set(arguments);
          case "MSET" -> count >= 2 && count % 2 == 0 && set(arguments);
          default -> error("unknown command '" + printable(name) + "'");
        };
    if (!fits) {
      error("wrong number of arguments for '" + name.toLowerCase(Locale.ROOT) + "' command");
    }
  }

  private boolean get(String key) {
    String value;
    synchronized (store) {
      value = store.get(key);
    }
    return value == null ? line('$', "-1") : bulk(value);
  }

  private static int length(String key) {
    synchronized (store) {
      return store.getOrDefault(key, "").length();
    }
  }

  private boolean set(List<String> pairs) {
    synchronized (store) {
      for (int index = 0; index < pairs.size(); index += 2) {
        store.put(pairs.get(index), pairs.get(index + 1));
      }
    }
    return status("OK");
  }

  private static int delete(List<String> keys) {
    synchronized (store) {
      int before = store.size();
      keys.forEach(store::remove);
      return before - store.size();
    }
  }

  private boolean increment(String key) {
    try {
      synchronized (store) {
        long next = Math.incrementExact(parseInteger(store.getOrDefault(key, "0")));
        store.put(key, Long.toString(next));
        return integer(next);
      }
    } catch (NumberFormatException notInteger) {
      return error("value is not an integer or out of range");
    } catch (ArithmeticException overflow) {
      return error("increment or decrement would overflow");
    }
  }

  /** Accepts only what {@link Long#toString} writes, as Redis does. */
  private static long parseInteger(String text) {
    long value = Long.parseLong(text);
    if (!Long.toString(value).equals(text)) {
      throw new NumberFormatException(text);
    }
    return value;
  }

  // Each reply returns true, to say that the command has been answered.

  private boolean status(String text) {
    return line('+', text);
  }

  private boolean error(String text) {
    return line('-', "ERR " + text);
  }

  private boolean integer(long value) {
    return line(':', Long.toString(value));
  }

  private boolean bulk(String value) {
    replies.append('$').append(value.length()).append("\r\n").append(value).append("\r\n");
    return true;
  }

  private boolean line(char type, String text) {
    replies.append(type).append(text).append("\r\n");
    return true;
  }

  private static String printable(String text) {
    return text.substring(0, Math.min(text.length(), 64)).replaceAll("\\P{Print}", "?");
  }

  private void flush() throws IOException {
    if (!replies.isEmpty()) {
      conn.write(replies.toString().getBytes(ISO_8859_1));
      replies = new StringBuilder();
    }
  }

  /** An array of bulk strings, or words on one line. */
  private List<String> readCommand() throws IOException {
    String first = readLine();
    if (!first.startsWith("*")) {
      return first.isBlank() ? List.of() : List.of(first.strip().split("[ \t]+"));
    }
    var words = new ArrayList<String>();
    int allowed = LARGEST_COMMAND;
    for (int left = parseLength(first, MOST_WORDS); left > 0; left--) {
      String header = readLine();
      if (!header.startsWith("$")) {
        throw new ProtocolException("expected '$', got '" + printable(header) + "'");
      }
      int length = parseLength(header, Math.min(LARGEST_VALUE, allowed));
      allowed -= length;
      require(length + 2);
      words.add(take(length));
      if (input.get() != '\r' || input.get() != '\n') {
        throw new ProtocolException("a bulk string is longer than it said");
      }
    }
    return words;
  }

  private static int parseLength(String header, int limit) throws ProtocolException {
    try {
      int length = Integer.parseInt(header, 1, header.length(), 10);
      if (length >= 0 && length <= limit) {
        return length;
      }
    } catch (NumberFormatException notLength) {
      // Refused below.
    }
    throw new ProtocolException("'" + printable(header) + "' is no length from 0 to " + limit);
  }

  private String readLine() throws IOException {
    for (int length = 0; length < LONGEST_LINE; length++) {
      require(length + 1);
      int at = input.position() + length;
      if (input.get(at) == '\n') {
        String line = take(length > 0 && input.get(at - 1) == '\r' ? length - 1 : length);
        input.position(at + 1);
        return line;
      }
    }
    throw new ProtocolException("a line is longer than " + LONGEST_LINE + " bytes");
  }

  private String take(int count) {
    var bytes = new byte[count];
    input.get(bytes);
    return new String(bytes, ISO_8859_1);
  }

  /**
   * Has {@code count} bytes in view. Replies go out only before a wait, so pipelines share writes.
   */
  private void require(int count) throws IOException {
    if (input.remaining() < count) {
      flush();
      conn.skip(input.position());
      conn.peek(count);
      input = conn.peek(conn.buffered());
    }
  }
}
