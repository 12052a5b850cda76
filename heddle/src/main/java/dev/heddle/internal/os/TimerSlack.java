package dev.heddle.internal.os;

import dev.heddle.internal.jdk.LocklessFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Linux ends a thread's timed waits up to 50 µs late unless told otherwise: see proc(5). */
public final class TimerSlack {
  private static final byte[] NANOS = "5000".getBytes(StandardCharsets.US_ASCII);

  private TimerSlack() {}

  /** Makes the calling platform thread's waits precise, where the system lets it. */
  public static void tighten() {
    try {
      Path threadId = Files.readSymbolicLink(ThreadProbe.OWN_FOLDER).getFileName();
      LocklessFile.write("/proc/" + threadId + "/timerslack_ns", NANOS);
    } catch (IOException elsewhere) {
      // The default slack stays.
    }
  }
}
