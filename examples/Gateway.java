import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.net.Server;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Publish and subscribe over long-lived connections, which hold no goroutine while they are idle. A
 * subscriber that falls behind is dropped, and holds up nobody.
 *
 * <pre>
 * bin/heddle examples/Gateway.java 7000      a port on loopback, or any address
 *
 * SUB topic          OK
 * UNSUB topic        OK
 * PUB topic text     OK and the number of subscribers, each of whom gets: MSG topic text
 * </pre>
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public final class Gateway {
  private static final int LONGEST_LINE = 64 << 10;
  private static final int MOST_BEHIND = 1 << 20;
  private static final int MOST_TOPICS = 1024;
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(30);

  private static final Map<String, Set<Conn>> subscribers = new ConcurrentHashMap<>();

  /** A connection's callbacks never overlap, so its own state needs no lock. */
  private record Subscriptions(Set<String> topics) {}

  private Gateway() {}

  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 1) {
      System.err.println("usage: Gateway (PORT | ADDRESS)");
      System.exit(2);
    }
    Listener listener = Listener.listen(arguments[0].replaceFirst("^\\d+$", "127.0.0.1:$0"));
    Server server =
        Server.builder()
            .onOpen(conn -> conn.attach(new Subscriptions(new HashSet<>())))
            .onRequest(Gateway::serve)
            .onClose((conn, cause) -> topicsOf(conn).forEach(topic -> leave(topic, conn)))
            .start(listener);
    System.out.println("listening on " + listener);
    server.await();
  }

  private static void serve(Conn conn) throws IOException {
    conn.setDeadline(Instant.now().plus(REQUEST_TIMEOUT));
    // One byte a character, so any text passes through unchanged.
    String line = new String(conn.readUntil((byte) '\n', LONGEST_LINE), ISO_8859_1);
    String[] words =
        line.substring(0, line.length() - (line.endsWith("\r\n") ? 2 : 1)).split(" ", 3);
    String reply =
        switch (words[0].toUpperCase(Locale.ROOT) + words.length) {
          case "SUB2" -> subscribe(words[1], conn);
          case "UNSUB2" -> unsubscribe(words[1], conn);
          case "PUB3" -> "OK " + publish(words[1], words[2]);
          default -> "ERR expected SUB topic, UNSUB topic or PUB topic text";
        };
    conn.write((reply + "\n").getBytes(ISO_8859_1));
    conn.setDeadline(null);
  }

  private static String subscribe(String topic, Conn conn) {
    Set<String> topics = topicsOf(conn);
    if (topics.size() == MOST_TOPICS && !topics.contains(topic)) {
      return "ERR a connection may have " + MOST_TOPICS + " topics";
    }
    topics.add(topic);
    subscribers.compute(
        topic,
        (key, known) -> {
          Set<Conn> members = known == null ? ConcurrentHashMap.newKeySet() : known;
          members.add(conn);
          return members;
        });
    return "OK";
  }

  private static String unsubscribe(String topic, Conn conn) {
    topicsOf(conn).remove(topic);
    leave(topic, conn);
    return "OK";
  }

  private static void leave(String topic, Conn conn) {
    subscribers.computeIfPresent(
        topic, (key, members) -> members.remove(conn) && members.isEmpty() ? null : members);
  }

  private static int publish(String topic, String text) {
    byte[] frame = ("MSG " + topic + " " + text + "\n").getBytes(ISO_8859_1);
    int reached = 0;
    for (Conn subscriber : subscribers.getOrDefault(topic, Set.of())) {
      if (tryOffer(subscriber, frame)) {
        reached++;
      } else {
        subscriber.abort();
      }
    }
    return reached;
  }

  private static boolean tryOffer(Conn subscriber, byte[] frame) {
    try {
      return subscriber.offer(frame, MOST_BEHIND);
    } catch (IOException gone) {
      return false;
    }
  }

  private static Set<String> topicsOf(Conn conn) {
    Subscriptions own = conn.attachment(Subscriptions.class);
    return own == null ? Set.of() : own.topics();
  }
}
