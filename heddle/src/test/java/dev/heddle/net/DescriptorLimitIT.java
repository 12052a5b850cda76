package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.testing.Await;
import dev.heddle.testing.Jvm;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class DescriptorLimitIT {
  /**
   * An echo server that uses up its descriptors at one line of input, and frees them at the next.
   */
  static final class Exhausted {
    public static void main(String[] arguments) throws Exception {
      Listener listener = Listener.listen("127.0.0.1:0");
      Server.builder().onRequest(conn -> conn.write(conn.readExactly(1))).start(listener);
      System.out.println(listener.port());
      System.in.read();
      var hoard = new ArrayList<FileInputStream>();
      // The runtime holds a descriptor for a moment now and then, most of all just after its start.
      while (takeAll(hoard)) {
        Thread.sleep(100);
      }
      System.out.println("exhausted");
      System.in.read();
      for (FileInputStream held : hoard) {
        held.close();
      }
      System.in.read();
    }

    /** Returns whether any descriptor was free. */
    private static boolean takeAll(List<FileInputStream> hoard) {
      int before = hoard.size();
      try {
        while (true) {
          hoard.add(new FileInputStream("/dev/null"));
        }
      } catch (IOException exhausted) {
        return hoard.size() > before;
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"epoll, 1", "epoll, 2", "epoll, 8", "nio, 1", "nio, 2", "nio, 8"})
  void acceptWarnsOnceServesTheRestAndResumesUnprompted(
      String poller, int procs, @TempDir Path folder) throws Exception {
    Path errors = folder.resolve("errors");
    Process server =
        Jvm.library()
            .through("prlimit", "--nofile=64")
            // A class in a jar can be loaded without a new descriptor.
            .with("-cp", Jvm.JAR + File.pathSeparator + "target/test-classes")
            // The JVM opens its container's files now and then, which frees a descriptor later.
            .with(
                "-XX:-UseContainerSupport", "-Dheddle.poller=" + poller, "-Dheddle.procs=" + procs)
            .command(Exhausted.class.getName())
            .redirectError(errors.toFile())
            .start();
    try {
      String address = "127.0.0.1:" + server.inputReader().readLine();
      try (Conn existing = Conn.dial(address)) {
        assertEchoes(existing);
        step(server);
        assertThat(server.inputReader().readLine()).isEqualTo("exhausted");
        try (Conn queued = Conn.dial(address)) {
          Await.until("it warns", () -> Files.size(errors) > 0);
          assertEchoes(existing);
          queued.write(new byte[] {1});
          queued.setReadDeadline(Instant.now().plusMillis(200));
          assertThatThrownBy(() -> queued.peek(1)).isInstanceOf(SocketTimeoutException.class);
          queued.setReadDeadline(null);
          step(server);
          assertThat(queued.readExactly(1)).containsExactly(1);
        }
      }
      assertThat(Files.readAllLines(errors))
          .singleElement()
          .asString()
          .contains("accept " + address, "Too many open files");
    } finally {
      server.destroyForcibly();
    }
  }

  private static void step(Process server) throws IOException {
    server.getOutputStream().write('\n');
    server.getOutputStream().flush();
  }

  private static void assertEchoes(Conn conn) throws IOException {
    conn.write(new byte[] {7});
    assertThat(conn.readExactly(1)).containsExactly(7);
  }
}
