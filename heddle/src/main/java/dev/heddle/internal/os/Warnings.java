package dev.heddle.internal.os;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

/**
 * Heddle's lines on standard error. They bypass {@code System.err} and logging, whose locks an
 * unmounted goroutine can hold.
 */
public final class Warnings {
  private static final FileOutputStream STANDARD_ERROR = new FileOutputStream(FileDescriptor.err);

  private Warnings() {}

  /** Prints one line. Safe on any thread. */
  public static void print(String message) {
    try {
      STANDARD_ERROR.write(("heddle: " + message + "\n").getBytes(StandardCharsets.UTF_8));
    } catch (IOException closed) {
      // There is nowhere left to say it.
    }
  }

  /** Reports a failure that reached the top of one of the runtime's own threads, which goes on. */
  public static void survive(Throwable failure) {
    try {
      if (!(failure instanceof OutOfMemoryError)) {
        StackTraceElement[] frames = failure.getStackTrace();
        String place = frames.length == 0 ? "" : " at " + frames[0];
        print("internal error on " + Thread.currentThread().getName() + ": " + failure + place);
      }
      Thread.sleep(10);
    } catch (InterruptedException | OutOfMemoryError ignored) {
      // The caller tries again either way.
    }
  }
}
