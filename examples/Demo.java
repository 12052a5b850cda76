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
import java.util.concurrent.Future;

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

  private record Reply(long due, long came) {}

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
            linker.defaultLookup().find("usleep").orElseThrow(),
            FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT));
    Queue<Reply> replies = new ConcurrentLinkedQueue<>();
    long start;
    try (var threads = Executors.newVirtualThreadPerTaskExecutor();
        var listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      var clients = new ArrayList<Socket>();
      for (int index = 0; index < CONNECTIONS; index++) {
        clients.add(new Socket(listener.getInetAddress(), listener.getLocalPort()));
        Socket accepted = listener.accept();
        var unused = threads.submit(() -> echo(accepted));
      }
      var loops = new ArrayList<Future<?>>();
      for (Socket client : clients) {
        int firstPause = loops.size() % PAUSE_MILLIS;
        loops.add(threads.submit(() -> ask(client, firstPause, replies)));
      }
      for (int index = 0; index < BLOCKERS; index++) {
        loops.add(threads.submit(() -> block(usleep)));
      }
      Thread.sleep(RUN_MILLIS); // The JIT compiler's turn.
      start = System.nanoTime();
      Thread.sleep(RUN_MILLIS);
      stop = true;
      for (Future<?> loop : loops) {
        loop.get();
      }
      for (Socket client : clients) {
        client.close();
      }
    }
    long end = start + RUN_MILLIS * 1_000_000L;
    List<Reply> measured = replies.stream().filter(reply -> reply.came() >= start).toList();
    long[] waits =
        measured.stream().mapToLong(reply -> reply.came() - reply.due()).sorted().toArray();
    System.out.printf(
        "  %,d connections beside %d virtual threads in native calls: %,d replies a second,"
            + " %.2f ms at p99.%n",
        CONNECTIONS,
        BLOCKERS,
        measured.stream().filter(reply -> reply.came() < end).count() * 1_000 / RUN_MILLIS,
        waits[waits.length * 99 / 100] / 1e6);
  }

  private static Void echo(Socket socket) throws IOException {
    try (socket) {
      InputStream input = socket.getInputStream();
      for (int value = input.read(); value >= 0; value = input.read()) {
        socket.getOutputStream().write(value);
      }
    }
    return null;
  }

  /** Times each request from when it was due, so that a late start counts too. */
  private static Void ask(Socket socket, int firstPause, Queue<Reply> replies) throws Exception {
    for (int pause = firstPause; !stop; pause = PAUSE_MILLIS) {
      long due = System.nanoTime() + pause * 1_000_000L;
      Thread.sleep(pause);
      socket.getOutputStream().write(1);
      if (socket.getInputStream().read() == 1) {
        replies.add(new Reply(due, System.nanoTime()));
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
