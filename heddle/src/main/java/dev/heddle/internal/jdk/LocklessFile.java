package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandle;

/**
 * Reads or writes a file without taking any shared lock. Every public way to open one registers
 * with the JDK's cleaner, under a monitor on which unmounted virtual threads can queue ahead of
 * sysmon.
 */
public final class LocklessFile {
  private static final MethodHandle OPEN;
  private static final MethodHandle READ;
  private static final MethodHandle OPEN_TO_WRITE;
  private static final MethodHandle CLOSE;

  static {
    try {
      var stream = Internals.lookupIn(FileInputStream.class);
      OPEN =
          stream.findVirtual(FileInputStream.class, "open0", methodType(void.class, String.class));
      READ =
          stream.findVirtual(
              FileInputStream.class,
              "readBytes",
              methodType(int.class, byte[].class, int.class, int.class));
      OPEN_TO_WRITE =
          Internals.lookupIn(FileOutputStream.class)
              .findVirtual(
                  FileOutputStream.class,
                  "open0",
                  methodType(void.class, String.class, boolean.class));
      CLOSE =
          Internals.lookupIn(FileDescriptor.class)
              .findVirtual(FileDescriptor.class, "close0", methodType(void.class));
    } catch (ReflectiveOperationException missing) {
      throw JdkThreads.unsupported(missing);
    }
  }

  private LocklessFile() {}

  /** Replaces what a file holds. */
  public static void write(String path, byte[] bytes) throws IOException {
    var descriptor = new FileDescriptor();
    var stream = new FileOutputStream(descriptor);
    try {
      OPEN_TO_WRITE.invokeExact(stream, path, false);
      try {
        stream.write(bytes);
      } finally {
        CLOSE.invokeExact(descriptor);
      }
    } catch (Throwable failure) {
      throw JdkThreads.<IOException>rethrow(failure);
    }
  }

  /** Reads the start of a file, and returns how many bytes it got. */
  public static int read(String path, byte[] into) throws IOException {
    var descriptor = new FileDescriptor();
    var stream = new FileInputStream(descriptor);
    try {
      OPEN.invokeExact(stream, path);
      try {
        return (int) READ.invokeExact(stream, into, 0, into.length);
      } finally {
        CLOSE.invokeExact(descriptor);
      }
    } catch (Throwable failure) {
      throw JdkThreads.<IOException>rethrow(failure);
    }
  }
}
