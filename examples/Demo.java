import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;

/**
 * Runs the same two experiments on the JDK's scheduler and on Heddle's: {@code bin/heddle
 * examples/Demo.java}. The code uses the JDK's API alone; only the command line differs.
 */
@SuppressWarnings("DefaultPackage") // A single-file program.
public class Demo {
  private static final int CONNECTIONS = 2_000;
  private static final int BLOCKERS = 4 * Runtime.getRuntime().availableProcessors();
  private static final int BLOCK_MILLIS = 100;
  private static final int PAUSE_MILLIS = 100;
  private static final int RUN_MILLIS = 1_000;

  private static volatile boolean stop;

  public static void main(String[] arguments) throws Exception {
    if (arguments.length == 0) {
      System.out.println("On the JDK's scheduler:");
      String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
      String source = System.getProperty("jdk.launcher.sourcefile");
      var plain = new ProcessBuilder(java, "--enable-native-access=ALL-UNNAMED", source, "alone");
      if (plain.inheritIO().start().waitFor() != 0) {
        System.exit(1);
      }
      System.out.println("\nOn Heddle:");
    }
    serveBesideBlockers();
    System.out.print("  ");
    Starvation.main(new String[0]);
  }

  private static void serveBesideBlockers() throws Exception {
    Linker linker = Linker.nativeLinker();
    MethodHandle usleep =
        linker.downcallHandle(
            linker.defaultLookup().findOrThrow("usleep"),
            FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT));
    Queue<Long> roundTrips = new ConcurrentLinkedQueue<>();
    List<Long> measured;
    try (var threads = Executors.newVirtualThreadPerTaskExecutor();
        var listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      var clients = new ArrayList<Socket>();
      for (int index = 0; index < CONNECTIONS; index++) {
        clients.add(new Socket(listener.getInetAddress(), listener.getLocalPort()));
        Socket accepted = listener.accept();
        var _ = threads.submit(() -> echo(accepted));
      }
      for (int index = 0; index < CONNECTIONS; index++) {
        Socket client = clients.get(index);
        int firstPause = index % PAUSE_MILLIS;
        var _ = threads.submit(() -> ask(client, firstPause, roundTrips));
      }
      Thread.sleep(RUN_MILLIS / 2);
      for (int index = 0; index < BLOCKERS; index++) {
        var _ = threads.submit(() -> block(usleep));
      }
      roundTrips.clear();
      Thread.sleep(RUN_MILLIS);
      measured = List.copyOf(roundTrips);
      stop = true;
    }
    List<Long> sorted = roundTrips.stream().sorted().toList();
    System.out.printf(
        "  %,d connections beside %d virtual threads in native calls: %,d replies a second,"
            + " %.2f ms at p99.%n",
        CONNECTIONS,
        BLOCKERS,
        measured.size() * 1_000L / RUN_MILLIS,
        sorted.get(sorted.size() * 99 / 100) / 1e6);
  }

  private static long echo(Socket socket) throws IOException {
    try (socket) {
      InputStream input = socket.getInputStream();
      long echoed = 0;
      for (int value = input.read(); value >= 0; value = input.read()) {
        socket.getOutputStream().write(value);
        echoed++;
      }
      return echoed;
    }
  }

  /** Times each request from when it was due, so that a late start counts too. */
  private static Void ask(Socket socket, int firstPause, Queue<Long> roundTrips) throws Exception {
    try (socket) {
      for (int pause = firstPause; !stop; pause = PAUSE_MILLIS) {
        long due = System.nanoTime() + pause * 1_000_000L;
        Thread.sleep(pause);
        socket.getOutputStream().write(1);
        if (socket.getInputStream().read() == 1) {
          roundTrips.add(System.nanoTime() - due);
        }
      }
    }
    return null;
  }

  private static Void block(MethodHandle usleep) throws Exception {
    while (!stop) {
      try {
        usleep.invokeExact(BLOCK_MILLIS * 1_000);
      } catch (Throwable failure) {
        throw new IllegalStateException("the native call failed", failure);
      }
      Thread.sleep(1);
    }
    return null;
  }
}
