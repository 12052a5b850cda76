package dev.heddle.internal.diag.trace;

import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.Departure;
import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.jdk.SpinLock;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.os.RuntimeThread;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.Preload;
import dev.heddle.internal.sched.Schedulers;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.internal.sched.observe.Events;
import dev.heddle.internal.timer.Clock;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One trace. Workers add to logs of their own and never wait; a writer thread empties the logs into
 * the file. When the writer falls behind, events are dropped and counted.
 *
 * <p>It is <i>recording</i>, then <i>closed</i> by its writer, for a request, the JVM's exit, the
 * size limit or a failure, and then <i>over</i>. Only then can another start.
 */
public final class Trace implements EventSink {
  private static final int MOST_UNWRITTEN_EVENTS = 1 << 19;
  private static final long WRITE_PERIOD_NANOS = 20_000_000;

  /** How long a caller, or the JVM's exit, waits for a disk that does not answer. */
  private static final long STOP_SECONDS = 10;

  /** Whoever starts a trace sets it, by compare-and-set. */
  private static final AtomicReference<@Nullable Trace> LATEST = new AtomicReference<>();

  private final String shownPath;
  private final AtomicInteger freePieces =
      new AtomicInteger(MOST_UNWRITTEN_EVENTS / TraceLog.PIECE);
  private final Thread exitHook = new RuntimeThread("heddle-trace-exit", this::stopAtExit);

  /**
   * The writer completes it once the trace is over, with a sentence about it or with its failure.
   */
  private final CompletableFuture<String> outcome = new CompletableFuture<>();

  private final SpinLock logsLock = new SpinLock();

  // The list of logs and whether more may join it are guarded by logsLock.
  private @Nullable TraceLog newest;
  private boolean closed;

  /** Any thread may set it, and the writer reads it each period. */
  private volatile boolean stopRequested;

  private Trace(Path path) {
    this.shownPath = Text.escape(path.toString());
  }

  /**
   * Starts tracing every scheduler into {@code file}.
   *
   * @param replace whether to replace a file that is not empty, rather than fail
   */
  public static void start(Path file, boolean replace) throws IOException {
    Path path = file.toAbsolutePath();
    long limit = SystemProperties.read().traceLimit();
    var trace = new Trace(path);
    Trace previous = LATEST.get();
    if ((previous != null && !previous.outcome.isDone())
        || !LATEST.compareAndSet(previous, trace)) {
      throw new IllegalStateException("a trace is already being written to " + latest().shownPath);
    }
    try {
      trace.begin(path, limit, replace);
    } catch (Throwable failure) {
      IOException reported = trace.describe(failure);
      trace.fail(reported);
      throw reported;
    }
  }

  /** Ends the latest trace, unless it is over already, and returns a sentence about it. */
  public static String stop() throws IOException, InterruptedException {
    return latest().awaitEnd();
  }

  private static Trace latest() {
    Trace trace = LATEST.get();
    if (trace == null) {
      throw new IllegalStateException("no trace has been started");
    }
    return trace;
  }

  private void begin(Path path, long limit, boolean replace) throws IOException {
    preload();
    Runtime.getRuntime().addShutdownHook(exitHook);
    var file = new TraceFile(path, limit, replace);
    boolean started = false;
    try {
      Schedulers.connect(this);
      new RuntimeThread("heddle-trace-writer", () -> runWriter(file)).start();
      started = true;
    } finally {
      if (!started) {
        close();
        file.close();
      }
    }
  }

  /** Loads and links what the workers will call, since they must not. */
  private static void preload() {
    for (Class<?> type :
        List.of(
            TraceLog.class,
            TraceLog.Entry.class,
            TraceLog.Batch.class,
            Wake.class,
            Ending.class,
            Departure.class)) {
      Preload.initialise(type);
    }
  }

  private String awaitEnd() throws IOException, InterruptedException {
    stopRequested = true;
    try {
      return outcome.get(STOP_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException failed) {
      Throwable cause = failed.getCause();
      throw new IOException(cause == null ? null : cause.getMessage(), failed);
    } catch (TimeoutException late) {
      throw new IOException("writing the trace to " + shownPath + " is stalled", late);
    }
  }

  private void stopAtExit() {
    try {
      awaitEnd();
    } catch (IOException | InterruptedException failure) {
      if (!outcome.isDone()) { // A trace that is over has reported its own failure.
        Warnings.print("the trace in " + shownPath + " may be cut short");
      }
    }
  }

  @Override
  public void switched(Carrier worker) {
    TraceLog log = logOf(worker);
    if (log != null) {
      log.switchSpan();
    }
  }

  @Override
  public void marked(Carrier worker, Mark mark) {
    TraceLog log = logOf(worker);
    if (log != null) {
      log.mark(mark);
    }
  }

  @Override
  public @Nullable Object causeOf(Runnable task) {
    Thread beneath = JdkThreads.carrier();
    Thread woken = Tasks.threadOf(task);
    try {
      TraceLog log = beneath instanceof Carrier worker ? logOf(worker) : null;
      Wake wake = log == null ? null : log.wakeFromOpenSpan();
      if (wake != null) {
        // A goroutine queues itself if it yields, or if it was woken before it had left its worker.
        return wake.waker() == task ? null : wake;
      }
      Object blocker = woken == null ? null : LockSupport.getBlocker(woken);
      return new Wake(this, Clock.now(), Thread.currentThread(), blocker, null, -1);
    } catch (OutOfMemoryError full) {
      return null;
    }
  }

  @Override
  public void caused(Carrier worker, Object cause) {
    TraceLog log = logOf(worker);
    if (log != null && cause instanceof Wake wake && wake.trace() == this) {
      log.expect(wake);
    }
  }

  private @Nullable TraceLog logOf(Carrier worker) {
    return worker.sinkState instanceof TraceLog log && log.trace == this ? log : register(worker);
  }

  private @Nullable TraceLog register(Carrier worker) {
    logsLock.lock();
    try {
      if (closed) {
        return null;
      } else if (worker.sinkState instanceof TraceLog log && log.trace == this) {
        return log;
      }
      var log = new TraceLog(this, worker, freePieces);
      log.older = newest;
      newest = log;
      worker.sinkState = log;
      return log;
    } catch (OutOfMemoryError full) {
      return null;
    } finally {
      logsLock.locked = false;
    }
  }

  private @Nullable TraceLog newestLog() {
    logsLock.lock();
    TraceLog log = newest;
    logsLock.locked = false;
    return log;
  }

  /** Stops recording, and ends the spans in progress. */
  private void close() {
    Events.disconnect();
    logsLock.lock();
    closed = true;
    logsLock.locked = false;
    for (TraceLog log = newestLog(); log != null; log = log.older) {
      log.close();
    }
  }

  private void runWriter(TraceFile file) {
    try (file) {
      var format = new TraceFormat(file);
      try {
        while (!stopRequested && file.isAccepting()) {
          long due = System.nanoTime() + WRITE_PERIOD_NANOS;
          writeLogs(file, format);
          Thread.interrupted(); // A stray interrupt would turn the wait into a spin.
          LockSupport.parkNanos(this, due - System.nanoTime());
        }
      } finally {
        close();
      }
      writeLogs(file, format);
      file.end();
    } catch (Throwable failure) {
      reportStop(failure);
      return;
    }
    String summary =
        Text.format(
            "%s written to %s, %,d dropped",
            Text.count(file.written(), "event"), shownPath, file.dropped());
    if (!file.isAccepting()) {
      summary += "; the trace ended at its size limit (heddle.traceLimit)";
      Warnings.print(summary);
    }
    withdrawExitHook();
    outcome.complete(summary);
  }

  /** The failure may be a full heap, so this waits for the memory that the report needs. */
  private void reportStop(Throwable failure) {
    while (true) {
      try {
        IOException reported = describe(failure);
        Warnings.print(reported.getMessage() + "; tracing has stopped");
        fail(reported);
        return;
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
      }
    }
  }

  private void writeLogs(TraceFile file, TraceFormat format) {
    TraceLog newer = null;
    for (TraceLog log = newestLog(); log != null; log = log.older) {
      boolean retired = !log.worker.isAlive();
      TraceLog.Batch batch = log.drain();
      file.countDropped(batch.dropped());
      if (batch.first() != null) {
        format.write(log.worker, batch.first());
      }
      freePieces.addAndGet(batch.pieces());
      if (retired && newer != null) {
        newer.older = log.older;
      } else {
        newer = log;
      }
    }
    format.forgetNames();
    file.flush();
  }

  private IOException describe(Throwable cause) {
    String reason = cause instanceof IOException ? cause.getMessage() : cause.toString();
    return new IOException(
        "cannot write the trace to " + shownPath + ": " + Text.escape(String.valueOf(reason)),
        cause);
  }

  private void fail(IOException failure) {
    withdrawExitHook();
    outcome.completeExceptionally(failure);
  }

  private void withdrawExitHook() {
    try {
      Runtime.getRuntime().removeShutdownHook(exitHook);
    } catch (IllegalStateException exiting) {
      // The hook is running, and waits for the outcome.
    }
  }
}
