package dev.heddle.examples;

import static dev.heddle.examples.Example.line;
import static dev.heddle.examples.Example.send;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Context;
import dev.heddle.ErrGroup;
import dev.heddle.net.Conn;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Programs;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"epoll", "nio"})
final class KvServerIT {
  private static Example server;

  @Parameter String poller;

  @BeforeParameterizedClassInvocation
  static void start(String poller) throws IOException {
    server = new Example("KvServer", List.of("-Dheddle.poller=" + poller));
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    server.close();
  }

  private static String run(String tool, String arguments) throws Exception {
    Programs.assumeInstalled(tool);
    String command = tool + " -h 127.0.0.1 -p " + server.port + " " + arguments;
    return Jvm.finish(new ProcessBuilder(command.split(" ", -1))).succeeded().out().strip();
  }

  @Test
  void redisCliRunsEachCommand() throws Exception {
    String[][] exchanges = {
      {"ping", "PONG"},
      {"Echo hello", "hello"},
      {"set a 41", "OK"},
      {"iNcR a", "42"},
      {"MSET b text c 9223372036854775807", "OK"},
      {"get b", "text"},
      {"strlen b", "4"},
      {"incr b", "ERR value is not an integer or out of range"},
      {"incr c", "ERR increment or decrement would overflow"},
      {"del a b absent", "2"},
      {"get a", ""},
      {"mset a", "ERR wrong number of arguments for 'mset' command"},
      {"flushall", "ERR unknown command 'flushall'"}
    };
    for (String[] exchange : exchanges) {
      assertThat(run("redis-cli", exchange[0])).as(exchange[0]).isEqualTo(exchange[1]);
    }
  }

  @Test
  void redisBenchmarkRunsAndEachOfItsIncrementsCounts() throws Exception {
    String report = run("redis-benchmark", "--csv -n 4000 -c 20 -P 8 -t ping,set,get,incr,mset");
    assertThat(report).contains("PING_INLINE", "PING_MBULK", "SET", "GET", "INCR", "MSET");
    assertThat(Integer.parseInt(run("redis-cli", "get counter:__rand_int__")))
        .isBetween(4000, 4000 + 20 * 8);
  }

  @Test
  void fiveHundredPipeliningClientsLoseNoIncrement() throws Exception {
    Set<String> seen = ConcurrentHashMap.newKeySet();
    var connected = new CountDownLatch(500);
    try (ErrGroup clients = ErrGroup.open(Context.background())) {
      for (int client = 0; client < 500; client++) {
        clients.go(
            () -> {
              try (Conn conn = server.dial()) {
                connected.countDown();
                connected.await();
                for (int batch = 0; batch < 4; batch++) {
                  send(conn, "*2\r\n$4\r\nINCR\r\n$4\r\nhits\r\n".repeat(50));
                  for (int reply = 0; reply < 50; reply++) {
                    seen.add(line(conn));
                  }
                }
              }
            });
      }
      clients.await();
    }
    assertThat(seen.size()).isEqualTo(100_000);
    assertThat(run("redis-cli", "get hits")).isEqualTo("100000");
  }

  @Test
  void anyBytesSurviveAndAReplyDoesNotWaitForTheNextCommand() throws Exception {
    var value = new byte[3 << 20];
    new Random(1).nextBytes(value);
    String bulk = "$" + value.length + "\r\n" + new String(value, ISO_8859_1) + "\r\n";
    try (Conn conn = server.dial()) {
      send(conn, "*3\r\n$3\r\nSET\r\n$3\r\n\r\n\0\r\n" + bulk + "*2\r\n$3\r\nGE");
      assertThat(line(conn)).isEqualTo("+OK");
      send(conn, "T\r\n$3\r\n\r\n\0\r\n");
      conn.closeWrite();
      assertThat(Arrays.mismatch(conn.inputStream().readAllBytes(), bulk.getBytes(ISO_8859_1)))
          .isEqualTo(-1);
    }
  }

  @Test
  void aBadFrameGetsAnErrorAndClosesOnlyItsConnection() throws Exception {
    List<String> frames =
        List.of(
            "*x\r\n",
            "*99999999999\r\n",
            "*1\r\n+PING\r\n",
            "*1\r\n$-5\r\n",
            "*1\r\n$2\r\nPING\r\n",
            "*1\r\n$600000000\r\n" + "x".repeat(1 << 20),
            "x".repeat(1 << 20));
    try (Conn bystander = server.dial()) {
      for (String frame : frames) {
        try (Conn conn = server.dial()) {
          send(conn, "PING\r\n" + frame);
          assertThat(line(conn)).isEqualTo("+PONG");
          assertThat(line(conn)).startsWith("-ERR Protocol error");
          assertThat(conn.read(new byte[1])).isEqualTo(-1);
        }
        send(bystander, "\r\necho  here\n");
        assertThat(List.of(line(bystander), line(bystander))).containsExactly("$4", "here");
      }
    }
  }
}
