package dev.heddle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests of about a millisecond get their checks armed, and then give way to quick ones. */
class ShortRequestsIT {
  static final class Program {
    private static final int TURNS = 800_000;
    private static final int WANTED = 200;
    private static final AtomicInteger OVERTAKEN = new AtomicInteger();

    /** The thread of the long request that is under way. */
    private static volatile Thread busy;

    public static void main(String[] arguments) throws Exception {
      try (var listener = new ServerSocket(0, 2, InetAddress.getLoopbackAddress());
          Socket slow = connect(listener, Program::compute);
          Socket quick = connect(listener, Program::lookAtTheOther)) {
        while (OVERTAKEN.get() < WANTED) {
          slow.getOutputStream().write(0);
          for (int request = 0; request < 3; request++) {
            quick.getOutputStream().write(0);
            quick.getInputStream().read();
          }
          slow.getInputStream().read();
        }
      }
      System.out.println("overtaken at a check");
    }

    private static void compute() {
      busy = Thread.currentThread();
      Work.sink = Work.mix(TURNS);
      busy = null;
    }

    private static void lookAtTheOther() {
      Thread other = busy;
      for (StackTraceElement frame :
          other == null ? new StackTraceElement[0] : other.getStackTrace()) {
        OVERTAKEN.addAndGet(frame.getMethodName().equals("awaitProcessor") ? 1 : 0);
      }
    }

    private static Socket connect(ServerSocket listener, Runnable handler) throws Exception {
      var client = new Socket(listener.getInetAddress(), listener.getLocalPort());
      Socket served = listener.accept();
      Thread.startVirtualThread(
          () -> {
            try (served) {
              while (served.getInputStream().read() >= 0) {
                handler.run();
                served.getOutputStream().write(0);
              }
            } catch (IOException failure) {
              throw new UncheckedIOException(failure);
            }
          });
      return client;
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"-XX:+UseSerialGC", "-XX:+UseG1GC"})
  void aQuickRequestOvertakesOneOfAMillisecond(String collector) throws Exception {
    Jvm jvm = Jvm.agent().with(collector, "-XX:ActiveProcessorCount=1");
    assertThat(jvm.run(Program.class).succeeded().out()).contains("overtaken at a check");
  }
}
