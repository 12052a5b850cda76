package consumer;

import dev.heddle.Chan;
import dev.heddle.Go;
import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.net.Server;

/** Sends a byte through a socket and a channel, and prints it with how Heddle was started. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws Exception {
    System.out.println(describe());
  }

  static String describe() throws Exception {
    Chan<Byte> received = Chan.buffered(1);
    try (Server server =
            Server.builder()
                .onRequest(conn -> received.send(conn.readExactly(1)[0]))
                .start(Listener.listen("127.0.0.1:0"));
        Conn conn = Conn.dial("127.0.0.1:" + server.port())) {
      conn.write(new byte[] {7});
      return Go.mode() + " " + Go.class.getModule().getName() + " " + received.receive();
    }
  }
}
