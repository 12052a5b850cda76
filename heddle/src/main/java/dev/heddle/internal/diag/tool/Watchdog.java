package dev.heddle.internal.diag.tool;

import dev.heddle.internal.diag.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Keeps the tool from waiting for ever on a process that cannot answer. */
final class Watchdog {
  private static final long LOOK_MILLIS = 200;

  private Watchdog() {}

  /**
   * Makes a call that waits for process {@code pid}, and gives up if that is or becomes stopped, or
   * after {@code limit}. Attaching cannot be interrupted, so the call has a thread of its own,
   * which is then left behind.
   */
  static <T> T call(long pid, Duration limit, Callable<T> call) throws IOException {
    requireNotStopped(pid);
    var task = new FutureTask<>(call);
    Thread.ofPlatform().daemon().start(task);
    for (long waited = 0; waited < limit.toMillis(); waited += LOOK_MILLIS) {
      try {
        return task.get(LOOK_MILLIS, TimeUnit.MILLISECONDS);
      } catch (TimeoutException silent) {
        requireNotStopped(pid);
      } catch (ExecutionException failed) {
        throw failed.getCause() instanceof IOException cause
            ? cause
            : new IOException(failed.getMessage(), failed);
      } catch (InterruptedException interrupt) {
        throw new IOException("interrupted while waiting for process " + pid, interrupt);
      }
    }
    throw new IOException(
        Text.format(
            "process %d did not answer in %d s; it may be frozen, or stuck in a pause of the JVM",
            pid, limit.toSeconds()));
  }

  /** The state is the letter that follows the last parenthesis of {@code stat}: see proc(5). */
  private static void requireNotStopped(long pid) throws IOException {
    String stat;
    try {
      stat = Files.readString(Path.of("/proc/" + pid + "/stat"), StandardCharsets.ISO_8859_1);
    } catch (IOException absent) {
      return; // There is no /proc, or the process has ended, which the call finds out itself.
    }
    if (stat.startsWith(") T", stat.lastIndexOf(')'))) {
      throw new IOException(
          "process "
              + pid
              + " is stopped and cannot answer; `kill -CONT "
              + pid
              + "` continues it");
    }
  }
}
