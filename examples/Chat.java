import dev.heddle.net.Listener;
import dev.heddle.websocket.Group;
import dev.heddle.websocket.Response;
import dev.heddle.websocket.WebSocket;
import dev.heddle.websocket.WebSocketServer;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Chat rooms over WebSocket. The path is the room, and each text message goes to everyone in that
 * room, the sender included. A member who falls behind is dropped, and holds up nobody.
 *
 * <pre>
 * bin/heddle examples/Chat.java 8080      a port on loopback, or any address
 *
 * http://127.0.0.1:8080/#kitchen          a page to chat from
 * ws://127.0.0.1:8080/kitchen             the same room, for a program
 * </pre>
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public final class Chat {
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta name="viewport" content="width=device-width">
      <title>Chat</title>
      <style>
        body { font: 16px system-ui; max-width: 40em; margin: 2em auto; padding: 0 1em }
        li { white-space: pre-wrap; overflow-wrap: anywhere }
      </style>
      <p id="state" role="status">Connecting</p>
      <ul id="log" aria-live="polite"></ul>
      <form id="form">
        <input id="text" aria-label="Message" autocomplete="off" autofocus>
        <button id="send" disabled>Send</button>
      </form>
      <script>
        const [state, log, form, text, send] =
            ['state', 'log', 'form', 'text', 'send'].map(id => document.getElementById(id));
        const room = location.hash.slice(1);
        const socket = new WebSocket(location.origin.replace('http', 'ws') + '/' + room);
        socket.onopen = () => {
          state.textContent = 'In the room /' + room + '. Add #name to the address for another.';
          send.disabled = false;
        };
        socket.onmessage = event => {
          log.appendChild(document.createElement('li')).textContent = event.data;
          form.scrollIntoView();
        };
        socket.onclose = event => {
          state.textContent = 'Closed: ' + event.code + ' ' + event.reason;
          send.disabled = true;
        };
        form.onsubmit = event => {
          event.preventDefault();
          if (text.value) socket.send(text.value);
          text.value = '';
        };
        onhashchange = () => location.reload();
      </script>
      """;

  /** A room is here for as long as it has a member. */
  private static final Map<String, Room> rooms = new ConcurrentHashMap<>();

  private record Room(String path, Group members) {}

  private Chat() {}

  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 1) {
      System.err.println("usage: Chat (PORT | ADDRESS)");
      System.exit(2);
    }
    Listener listener = Listener.listen(arguments[0].replaceFirst("^\\d+$", "127.0.0.1:$0"));
    WebSocketServer server =
        WebSocketServer.builder()
            .onGet(
                request ->
                    request.path().equals("/")
                        ? Response.html(PAGE)
                        : Response.text(404, "not found\n"))
            .onOpen((socket, request) -> enter(socket, request.path()))
            .onText((socket, text) -> roomOf(socket).members().broadcast(text))
            .onClose((socket, status) -> closeIfEmpty(roomOf(socket)))
            .start(listener);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server)));
    System.out.println("listening on " + listener);
    server.await();
  }

  private static void enter(WebSocket socket, String path) {
    rooms.compute(
        path,
        (unused, known) -> {
          Room room = known == null ? new Room(path, new Group()) : known;
          socket.attach(room);
          room.members().add(socket);
          return room;
        });
  }

  private static void closeIfEmpty(Room left) {
    rooms.computeIfPresent(left.path(), (unused, room) -> room.members().isEmpty() ? null : room);
  }

  private static Room roomOf(WebSocket socket) {
    return Objects.requireNonNull(socket.attachment(Room.class));
  }

  /** On Ctrl-C, everyone is told that the server is going away. */
  private static void stop(WebSocketServer server) {
    try {
      server.shutdown(Duration.ofSeconds(2));
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
    }
  }
}
