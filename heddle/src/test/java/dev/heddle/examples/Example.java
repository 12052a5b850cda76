package dev.heddle.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.net.Conn;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One of the network examples, running from its source file on the packaged jar. */
final class Example implements AutoCloseable {
  final Process process;
  final int port;

  /** Starts the example on a free port, which is its first argument. */
  Example(String name, List<String> flags, String... more) throws IOException {
    var arguments = new ArrayList<>(List.of("../examples/" + name + ".java", "0"));
    arguments.addAll(List.of(more));
    ProcessBuilder command =
        Jvm.library()
            .with("-cp", Jvm.JAR.toString())
            .with(flags.toArray(String[]::new))
            .command(arguments.toArray(String[]::new));
    process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String line = String.valueOf(process.inputReader().readLine());
    assertThat(line).startsWith("listening on 127.0.0.1:");
    port = Integer.parseInt(line.substring(line.lastIndexOf(':') + 1));
  }

  Conn dial() throws IOException {
    return Conn.dial("127.0.0.1:" + port);
  }

  static void send(Conn conn, String text) throws IOException {
    conn.write(text.getBytes(ISO_8859_1));
  }

  static String line(Conn conn) throws IOException {
    return new String(conn.readUntil((byte) '\n', 1 << 20), ISO_8859_1).strip();
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }
}
