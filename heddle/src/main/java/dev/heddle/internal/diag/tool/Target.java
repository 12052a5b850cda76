package dev.heddle.internal.diag.tool;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import dev.heddle.internal.diag.Text;
import java.io.Closeable;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The tool's connection to another JVM. Each failure has a message that is fit to print. */
final class Target implements Closeable {
  private static final Duration ATTACH_LIMIT = Duration.ofSeconds(20);

  /** A dump of millions of goroutines takes tens of seconds. */
  private static final Duration REPLY_LIMIT = Duration.ofMinutes(2);

  private final long pid;
  private final SocketChannel channel;
  private final Protocol protocol;

  private Target(long pid, SocketChannel channel) {
    this.pid = pid;
    this.channel = channel;
    this.protocol = new Protocol(channel);
  }

  static Target attach(long pid) throws IOException {
    if (ProcessHandle.of(pid).isEmpty()) {
      throw new IOException("there is no process " + pid);
    } else if (!isJvm(pid)) {
      throw new IOException("process " + pid + " is not a JVM");
    }
    String answer = Watchdog.call(pid, ATTACH_LIMIT, () -> askForSocket(pid));
    // A process in a container has a /tmp of its own.
    Path throughRoot = Path.of("/proc/" + pid + "/root" + answer);
    Path socket = Files.exists(throughRoot) ? throughRoot : Path.of(answer);
    try {
      return new Target(pid, SocketChannel.open(UnixDomainSocketAddress.of(socket)));
    } catch (IOException failure) {
      throw cannotAttach(pid, failure.getMessage());
    }
  }

  /** Attaching sends SIGQUIT, which ends most programs that are not JVMs. */
  private static boolean isJvm(long pid) throws IOException {
    Path maps = Path.of("/proc/" + pid + "/maps");
    if (!Files.exists(maps)) {
      return VirtualMachine.list().stream().anyMatch(jvm -> jvm.id().equals(Long.toString(pid)));
    }
    try (Stream<String> lines = Files.lines(maps, StandardCharsets.ISO_8859_1)) {
      return lines.anyMatch(line -> line.contains("/libjvm.so"));
    } catch (AccessDeniedException denied) {
      throw cannotAttach(pid, "permission denied; run this as the user that it runs as");
    }
  }

  private static String askForSocket(long pid) throws IOException {
    String answer;
    try {
      VirtualMachine jvm = VirtualMachine.attach(Long.toString(pid));
      try {
        answer = jvm.getAgentProperties().getProperty(Protocol.PROPERTY);
      } finally {
        jvm.detach();
      }
    } catch (AttachNotSupportedException | IOException failure) {
      throw cannotAttach(pid, failure.getMessage());
    }
    if (answer == null) {
      throw new IOException(
          "process " + pid + " is a JVM without Heddle, or has yet to start its first goroutine");
    } else if (answer.startsWith(Protocol.REFUSAL)) {
      throw cannotAttach(pid, answer);
    }
    return answer;
  }

  private static IOException cannotAttach(long pid, @Nullable String reason) {
    return new IOException(
        "cannot attach to process " + pid + ": " + Text.escape(String.valueOf(reason)));
  }

  String ask(Protocol.Request request, String argument) throws IOException {
    Protocol.Message reply = Watchdog.call(pid, REPLY_LIMIT, () -> exchange(request, argument));
    if (!reply.head().equals(Protocol.DONE)) {
      throw new IOException(reply.body());
    }
    return reply.body();
  }

  private Protocol.Message exchange(Protocol.Request request, String argument) throws IOException {
    try {
      protocol.send(request.name(), argument);
      return protocol.receive();
    } catch (IOException broken) {
      throw new IOException("process " + pid + " has ended, or closed the connection", broken);
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
