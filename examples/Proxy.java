import dev.heddle.Go;
import dev.heddle.net.Conn;
import dev.heddle.net.Dialer;
import dev.heddle.net.Listener;
import dev.heddle.net.Server;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;

/**
 * A TCP proxy. Each direction ends on its own, so a client that closes its output still gets its
 * reply, and each reads only as fast as it can write, so a slow side slows the other.
 *
 * <pre>
 * bin/heddle examples/Proxy.java 8080 6379     each a port on loopback, or any address
 * </pre>
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public final class Proxy {
  private static final Dialer DIALER = Dialer.builder().timeout(Duration.ofSeconds(10)).build();

  private Proxy() {}

  public static void main(String[] arguments) throws Exception {
    if (arguments.length != 2) {
      System.err.println("usage: Proxy (PORT | ADDRESS) (TARGET_PORT | TARGET_ADDRESS)");
      System.exit(2);
    }
    String target = address(arguments[1]);
    Listener listener = Listener.listen(address(arguments[0]));
    Server server = Server.builder().onConnection(client -> serve(client, target)).start(listener);
    System.out.println("listening on " + listener);
    server.await();
  }

  private static String address(String argument) {
    return argument.matches("\\d+") ? "127.0.0.1:" + argument : argument;
  }

  private static void serve(Conn client, String target) throws InterruptedException {
    try (Conn upstream = DIALER.dial(target)) {
      Thread replies = Go.go(() -> relay(upstream, client));
      relay(client, upstream);
      replies.join();
    } catch (IOException unreachable) {
      System.err.println(unreachable.getMessage());
      client.abort();
    }
  }

  /** Writes straight from the source's pooled buffer, so a quiet direction holds no memory. */
  private static void relay(Conn source, Conn sink) {
    try {
      while (hasMore(source)) {
        source.skip(sink.write(source.peek(source.buffered())));
      }
      sink.closeWrite();
    } catch (IOException broken) {
      // A reset, unlike an orderly end, tells each side that its stream may be incomplete.
      source.abort();
      sink.abort();
    }
  }

  private static boolean hasMore(Conn source) throws IOException {
    try {
      return source.peek(1).hasRemaining();
    } catch (EOFException ended) {
      return false;
    }
  }
}
