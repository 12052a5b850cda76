package dev.heddle.benchmarks.net;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.heddle.net.TlsContexts;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.net.ssl.SSLContext;
import org.conscrypt.Conscrypt;

/**
 * What every server under measurement does, from the arguments {@code MODE SIZE plain|tls}. A
 * request is HTTP headers and {@code SIZE} bytes, and so is its reply. {@code go/server.go} is the
 * same in Go.
 */
final class Service {
  enum Mode {
    /** Replies to each request. */
    KEEP,
    /** Replies once and closes. */
    CLOSE,
    /** Replies from a file, to requests that have no body. */
    FILE,
    /** Greets each connection with a reply, and sends the reply to each request to all. */
    BROADCAST,
    /** Echoes datagrams. */
    UDP,
    /** Echoes WebSocket text messages. Go has no such server. */
    WEBSOCKET
  }

  /** The kinds of native memory that can grow with the number of connections. */
  private static final Pattern NATIVE_MEMORY =
      Pattern.compile(
          "(?:Other|Internal|Thread|Object Monitors) \\(reserved=\\d+, committed=(\\d+)");

  /** The system property that puts a Java server on Conscrypt. */
  static final String CONSCRYPT = "benchmarks.conscrypt";

  final Mode mode;
  final int requestBody;
  final boolean tls;
  final byte[] reply;
  final LongAdder replies = new LongAdder();

  Service(String[] arguments) {
    mode = Mode.valueOf(arguments[0].toUpperCase(Locale.ROOT));
    int size = Integer.parseInt(arguments[1]);
    requestBody = mode == Mode.FILE ? 0 : size;
    tls = arguments[2].equals("tls");
    String headers = mode == Mode.CLOSE ? "Connection: close\r\n" : "";
    reply =
        ("HTTP/1.1 200 OK\r\n"
                + headers
                + "Content-Length: "
                + size
                + "\r\n\r\n"
                + "x".repeat(size))
            .getBytes(US_ASCII);
  }

  /** The size of a connection's buffer, for servers that give each its own. */
  int bufferSize() {
    return requestBody == 0 ? 1024 : 64 << 10;
  }

  Path replyFile() throws IOException {
    Path file = Files.write(Files.createTempFile("heddle", ".reply"), reply);
    file.toFile().deleteOnExit();
    return file;
  }

  /**
   * A context with a new self-signed P-256 key, which is Conscrypt's if {@link #CONSCRYPT} is set.
   */
  static SSLContext keys() throws IOException, GeneralSecurityException, InterruptedException {
    Path file = Files.createTempFile("heddle", ".p12");
    Files.delete(file);
    String password = "benchmark";
    var keytool =
        new ProcessBuilder(System.getProperty("java.home") + "/bin/keytool", "-genkeypair");
    keytool.command().addAll(List.of("-keyalg", "EC", "-groupname", "secp256r1", "-dname", "CN=a"));
    keytool.command().addAll(List.of("-storepass", password, "-keystore", file.toString()));
    keytool.start().waitFor();
    KeyStore store = KeyStore.getInstance(file.toFile(), password.toCharArray());
    Files.writeString(
        file,
        pem("CERTIFICATE", store.getCertificate("mykey").getEncoded())
            + pem("PRIVATE KEY", store.getKey("mykey", password.toCharArray()).getEncoded()));
    TlsContexts.Builder context = TlsContexts.builder().identity(file, file);
    try {
      return (Boolean.getBoolean(CONSCRYPT) ? context.provider(Conscrypt.newProvider()) : context)
          .build();
    } finally {
      Files.delete(file);
    }
  }

  private static String pem(String label, byte[] encoded) {
    String body = Base64.getMimeEncoder().encodeToString(encoded);
    return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
  }

  /** Prints the port, answers {@code replies} and {@code memory}, and exits when the input ends. */
  void report(int port) throws IOException, JMException {
    System.out.println(port);
    var questions = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
    for (String question; (question = questions.readLine()) != null; ) {
      System.out.println(question.equals("memory") ? memory() : replies.sum());
    }
    System.exit(0);
  }

  private static long memory() throws JMException {
    System.gc();
    long bytes = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    if (Boolean.getBoolean(CONSCRYPT)) {
      return bytes + Malloc.bytesInUse(); // The JVM does not track what a native library takes.
    }
    Object summary =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "vmNativeMemory",
                new Object[] {new String[] {"summary", "scale=1"}},
                new String[] {String[].class.getName()});
    Matcher kinds = NATIVE_MEMORY.matcher(summary.toString());
    if (!kinds.find()) {
      throw new IllegalStateException("no native memory in: " + summary);
    }
    do {
      bytes += Long.parseLong(kinds.group(1));
    } while (kinds.find());
    return bytes;
  }
}
