package dev.heddle.internal.diag.tool;

import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.dump.Dump;
import dev.heddle.internal.diag.dump.Features;
import dev.heddle.internal.diag.trace.Trace;
import dev.heddle.internal.jdk.JdkTools;
import dev.heddle.internal.os.RuntimeThread;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Serves one run of {@link CommandLine}, on a platform thread of its own. The socket lies in a
 * folder that only this process's user can enter, takes one connection, and is then removed.
 */
public final class ToolSession {
  /**
   * The wait for a connection is limited, since other tools open a session too and never connect.
   */
  private static final long ACCEPT_MILLIS = 5_000;

  private final Path socket;
  private final ServerSocketChannel listener;
  private final Runnable onConsoleAttached;
  private final CpuSampler sampler = new CpuSampler();
  private Interval.@Nullable Meter meter;

  private ToolSession(Path socket, ServerSocketChannel listener, Runnable onConsoleAttached) {
    this.onConsoleAttached = onConsoleAttached;
    this.socket = socket;
    this.listener = listener;
  }

  /**
   * Opens a session for each tool that attaches from now on.
   *
   * @param onConsoleAttached called when something attached and never connected, as a JMX console
   *     does
   */
  public static void answerTools(Runnable onConsoleAttached) {
    JdkTools.answerAttachedTools(Protocol.PROPERTY, new Opener(onConsoleAttached));
  }

  /** A lambda here would be linked in every program, whether or not a tool ever attaches. */
  private record Opener(Runnable onConsoleAttached) implements Supplier<String> {
    @Override
    public String get() {
      return open(onConsoleAttached);
    }
  }

  /** Starts a session, and returns the value of {@link Protocol#PROPERTY}. */
  private static String open(Runnable onConsoleAttached) {
    try {
      // Attach itself needs /tmp, and java.io.tmpdir may be too long for a socket's address.
      Path shared =
          Path.of(
              Files.isDirectory(Path.of("/tmp")) ? "/tmp" : System.getProperty("java.io.tmpdir"));
      var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      ToolSession session = null;
      try {
        session =
            new ToolSession(
                Files.createTempDirectory(shared, ".heddle").resolve("tool"),
                listener,
                onConsoleAttached);
        listener.bind(UnixDomainSocketAddress.of(session.socket));
        new RuntimeThread("heddle-tool", session::run).start();
        return session.socket.toString();
      } catch (Throwable failure) {
        listener.close();
        if (session != null) {
          session.removeSocket();
        }
        throw failure;
      }
    } catch (IOException | RuntimeException | OutOfMemoryError failure) {
      return Protocol.REFUSAL + failure;
    }
  }

  private void run() {
    try (SocketChannel channel = accept()) {
      if (channel != null) {
        serve(new Protocol(channel));
      } else {
        onConsoleAttached.run();
      }
    } catch (IOException gone) {
      // The tool has closed the connection, which is how a session ends.
    }
  }

  private @Nullable SocketChannel accept() throws IOException {
    try (listener;
        Selector selector = Selector.open()) {
      listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      selector.select(ACCEPT_MILLIS);
      return listener.accept();
    } finally {
      removeSocket();
    }
  }

  private void removeSocket() throws IOException {
    Files.deleteIfExists(socket);
    Files.deleteIfExists(socket.getParent());
  }

  private void serve(Protocol protocol) throws IOException {
    while (true) {
      Protocol.Message request = protocol.receive();
      String status = Protocol.FAILED;
      String text;
      try {
        text = perform(Protocol.Request.valueOf(request.head()), request.body());
        status = Protocol.DONE;
      } catch (IOException | IllegalStateException refused) {
        text = String.valueOf(refused.getMessage());
      } catch (Throwable failure) {
        text = Text.escape(failure.toString());
      }
      protocol.send(status, text);
    }
  }

  private String perform(Protocol.Request request, String argument)
      throws IOException, InterruptedException {
    return switch (request) {
      case DUMP -> Dump.take().toText(false);
      case DUMP_ALL -> Dump.take().toText(true);
      case DUMP_JSON -> Dump.take().toJson();
      case TOP -> top();
      case WATCH -> {
        sampler.sampleFor(Long.parseLong(argument));
        yield "";
      }
      case START_TRACE, START_TRACE_REPLACING -> {
        Trace.start(Path.of(argument), request == Protocol.Request.START_TRACE_REPLACING);
        yield "tracing to " + Text.escape(argument) + "\n";
      }
      case PREEMPTION_ON, PREEMPTION_OFF -> {
        Features.setPreemptionEnabled(request == Protocol.Request.PREEMPTION_ON);
        yield Features.describe(Features.all());
      }
      case STOP_TRACE -> Trace.stop() + "\n";
    };
  }

  private String top() {
    if (meter != null) {
      return Top.screen(meter.next(), sampler.take());
    }
    meter = new Interval.Meter();
    return "";
  }
}
