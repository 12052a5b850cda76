package dev.heddle.internal.poll;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.heddle.internal.os.Errno;
import dev.heddle.internal.os.Sockaddr;
import dev.heddle.internal.os.Syscall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** A file open for {@code sendfile(2)}, used by one thread. Its calls may wait for the disk. */
final class LinuxFileSource implements Socket.FileSource {
  private static final int AT_FDCWD = -100;
  private static final long LARGEST_CALL = 1 << 30;

  private final Arena arena = Arena.ofConfined();
  private final MemorySegment errno = arena.allocate(JAVA_INT);
  private final MemorySegment offset = arena.allocate(JAVA_LONG);
  private final int target;
  private final int file;

  LinuxFileSource(Path path, int target) throws IOException {
    this.target = target;
    long name = arena.allocateFrom(JAVA_BYTE, Sockaddr.nameOf(path)).address();
    file = Syscall.OPENAT.callAndWait(errno, AT_FDCWD, name, Syscall.CLOSE_ON_EXEC, 0);
    if (file < 0) {
      arena.close();
      throw switch (file) {
        case Errno.ENOENT -> new NoSuchFileException(path.toString());
        case Errno.EACCES -> new AccessDeniedException(path.toString());
        default -> new FileSystemException(path.toString(), null, Errno.message(file));
      };
    }
  }

  @Override
  public long send(long position, long count) throws IOException {
    offset.set(JAVA_LONG, 0, position);
    int sent =
        Syscall.SENDFILE.callAndWait(
            errno, target, file, offset.address(), Math.min(count, LARGEST_CALL));
    return switch (sent) {
      case 0 -> -1;
      case Errno.EAGAIN -> 0;
      // A read either works, or tells what is wrong with the file.
      case Errno.EINVAL, Errno.ENOSYS, Errno.EIO -> MUST_COPY;
      default -> Errno.check(sent);
    };
  }

  @Override
  public void close() {
    Syscall.CLOSE.callAndWait(errno, file, 0, 0, 0);
    arena.close();
  }
}
