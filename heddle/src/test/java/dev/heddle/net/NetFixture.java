package dev.heddle.net;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Task;
import dev.heddle.internal.config.Settings.PollerKind;
import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.testing.Await;
import dev.heddle.testing.Certificates;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.StandardSocketOptions;
import java.nio.file.Path;
import java.security.Provider;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.conscrypt.Conscrypt;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;

/**
 * Runs each test as a goroutine on a scheduler of its own. Afterwards it joins the goroutines that
 * the test started, closes what it owns, and checks that no descriptor is left.
 */
@ExtendWith(NetFixture.OnGoroutine.class)
abstract class NetFixture {
  static final Instant PAST = Instant.EPOCH;
  static final int MEGABYTE = 1 << 20;

  enum Transport {
    TCP,
    TLS,
    CONSCRYPT,
    UNIX
  }

  record Setup(PollerKind poller, int procs, Transport transport) {}

  /** Loads Conscrypt on first use. */
  static final class Conscrypted {
    static final Provider PROVIDER = Conscrypt.newProvider();
    static final SSLContext KEYED = Certificates.context(true, PROVIDER);
    static final SSLContext TRUSTING = Certificates.context(false, PROVIDER);

    private Conscrypted() {}
  }

  /** The two ends of one connection. */
  record Pair(Conn near, Conn far) {}

  @Parameter Setup setup;
  @TempDir Path folder;
  SchedulerCore core;

  private final Queue<Thread> started = new ConcurrentLinkedQueue<>();
  private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
  private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
  private final AtomicInteger paths = new AtomicInteger();

  /** Both back ends at each of {@code procs}. */
  static List<Setup> setups(Transport transport, int... procs) {
    var all = new ArrayList<Setup>();
    for (PollerKind poller :
        Syscall.supportsEpoll() ? PollerKind.values() : new PollerKind[] {PollerKind.NIO}) {
      for (int count : procs) {
        all.add(new Setup(poller, count, transport));
      }
    }
    return all;
  }

  static List<Setup> backEnds() {
    return setups(Transport.TCP, 2);
  }

  static List<Setup> everyProcessorCount() {
    return setups(Transport.TCP, 1, 2, 8);
  }

  static List<Setup> withAndWithoutTls() {
    List<Setup> all = everyProcessorCount();
    all.addAll(secure());
    return all;
  }

  /** The JDK's TLS on both back ends, and Conscrypt's on one. */
  static List<Setup> secure() {
    List<Setup> all = setups(Transport.TLS, 2);
    all.add(new Setup(PollerKind.EPOLL, 2, Transport.CONSCRYPT));
    return all;
  }

  static List<Setup> everyTransport() {
    List<Setup> all = withAndWithoutTls();
    all.addAll(setups(Transport.UNIX, 2));
    return all;
  }

  boolean isTls() {
    return setup.transport() == Transport.TLS || isConscrypt();
  }

  boolean isConscrypt() {
    return setup.transport() == Transport.CONSCRYPT;
  }

  SSLContext keyed() {
    return isConscrypt() ? Conscrypted.KEYED : Certificates.KEYED;
  }

  SSLContext trusting() {
    return isConscrypt() ? Conscrypted.TRUSTING : Certificates.TRUSTING;
  }

  <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  Thread go(ThrowingCallable task) {
    Thread goroutine =
        core.start(
            null,
            () -> {
              try {
                task.call();
              } catch (Throwable failure) {
                failures.add(failure);
              }
            });
    started.add(goroutine);
    return goroutine;
  }

  /** Runs {@code count} copies of {@code task} at once, to their end. */
  void together(int count, Task task) throws InterruptedException {
    var goroutines = new ArrayList<Thread>();
    for (int index = 0; index < count; index++) {
      goroutines.add(go(task::run));
    }
    for (Thread goroutine : goroutines) {
      goroutine.join();
    }
  }

  /** Starts a goroutine, and returns once it has been parked for a while. */
  Thread blocked(ThrowingCallable task) throws Exception {
    Thread goroutine = go(task);
    var looks = new AtomicInteger();
    Await.until(
        "it blocks",
        () -> {
          assertThat(goroutine.isAlive()).as("still running; failures: %s", failures).isTrue();
          boolean parked = goroutine.getState() == Thread.State.WAITING;
          return looks.updateAndGet(seen -> parked ? seen + 1 : 0) > 5;
        });
    return goroutine;
  }

  Listener listen() throws IOException {
    return own(
        Listener.listen(
            setup.transport() == Transport.UNIX
                ? "unix:" + folder.resolve(paths.incrementAndGet() + ".sock")
                : "127.0.0.1:0"));
  }

  Dialer.Builder dialer() {
    return isTls() ? Dialer.builder().tls(trusting()) : Dialer.builder();
  }

  Conn dial(Listener listener) throws IOException {
    return own(dialer().build().dial(listener.toString()));
  }

  Server start(Server.Builder builder, Listener listener) {
    return own((isTls() ? builder.tls(keyed()) : builder).start(listener));
  }

  Conn accept(Listener listener) throws IOException {
    var engine = isTls() ? new TlsSettings(keyed(), unused -> {}).serverEngine() : null;
    SocketConn conn = own(new SocketConn(listener.acceptSocket(), engine, null));
    conn.handshake(Duration.ofSeconds(40));
    return conn;
  }

  /** A connection with small kernel buffers, which a megabyte is sure to fill. */
  Pair pair() throws Exception {
    try (Listener listener = listen()) {
      var far = new Conn[1];
      Thread accepting = go(() -> far[0] = accept(listener));
      Conn near = dial(listener);
      accepting.join();
      return new Pair(narrow(near), narrow(far[0]));
    }
  }

  static Conn narrow(Conn conn) throws IOException {
    conn.setOption(StandardSocketOptions.SO_SNDBUF, 64 << 10);
    conn.setOption(StandardSocketOptions.SO_RCVBUF, 128 << 10);
    return conn;
  }

  static byte[] random(int length) {
    var bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }

  static String readLine(Conn conn) throws IOException {
    return new String(conn.readUntil((byte) '\n', 1024), UTF_8).strip();
  }

  static byte[] readAll(Conn conn) throws IOException {
    return conn.inputStream().readAllBytes();
  }

  /** Compares large arrays without printing them. */
  static void assertSame(byte[] actual, byte[] expected) {
    assertThat(Arrays.mismatch(actual, expected))
        .as("first difference of %d and %d bytes", actual.length, expected.length)
        .isEqualTo(-1);
  }

  static Instant inMillis(long millis) {
    return Instant.now().plusMillis(millis);
  }

  static void assertWorks(Conn from, Conn to) throws IOException {
    from.write(bytes("works\n"));
    assertThat(readLine(to)).isEqualTo("works");
  }

  int descriptors() {
    return core.snapshot().descriptors();
  }

  void run(ThrowingCallable test) throws Throwable {
    core =
        new SchedulerCore(
            SchedulerCore.defaultSettings().withProcs(setup.procs()).withPoller(setup.poller()));
    try {
      go(test);
      Supplier<Boolean> ended = () -> started.stream().noneMatch(Thread::isAlive);
      Await.until("every goroutine has ended", () -> !failures.isEmpty() || ended.get());
    } catch (AssertionError stuck) {
      started.stream().filter(Thread::isAlive).limit(8).forEach(alive -> note(stuck, alive));
      throw stuck;
    } finally {
      for (AutoCloseable resource; (resource = owned.poll()) != null; ) {
        resource.close();
      }
      core.close();
    }
    if (!failures.isEmpty()) {
      throw failures.remove();
    }
    Await.until("no descriptor is left", () -> descriptors() == 0);
  }

  private static void note(AssertionError stuck, Thread goroutine) {
    var trace = new Throwable(goroutine.toString());
    trace.setStackTrace(goroutine.getStackTrace());
    stuck.addSuppressed(trace);
  }

  static final class OnGoroutine implements InvocationInterceptor {
    @Override
    public void interceptTestMethod(
        Invocation<Void> invocation,
        ReflectiveInvocationContext<Method> method,
        ExtensionContext context)
        throws Throwable {
      ((NetFixture) context.getRequiredTestInstance()).run(invocation::proceed);
    }
  }
}
