import dev.heddle.Chan;
import dev.heddle.Context;
import dev.heddle.ErrGroup;
import dev.heddle.Sender;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;

/**
 * Prints the SHA-256 of every file under some folders: {@code bin/heddle examples/Pipeline.java
 * [FOLDER...]}.
 *
 * <p>One stage finds the files, the next fans out to a few at a time, and the last gathers their
 * digests. The first error, or the timeout, cancels every stage.
 */
@SuppressWarnings("DefaultPackage") // An example is one file, run from source.
public final class Pipeline {
  private static final int LIMIT = 8;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private record Digest(Path file, String hex) {}

  private Pipeline() {}

  public static void main(String[] arguments) throws InterruptedException {
    String[] folders = arguments.length == 0 ? new String[] {"examples"} : arguments;
    Chan<Path> files = Chan.buffered(64);
    Chan<Digest> digests = Chan.unbuffered();
    var sorted = new TreeMap<Path, String>();

    try (var context = Context.background().withTimeout(TIMEOUT);
        var stages = ErrGroup.open(context)) {
      stages.go(() -> find(folders, files));
      stages.go(
          () -> {
            try (var workers = ErrGroup.open(stages.context(), LIMIT)) {
              for (Path file : files) {
                workers.go(() -> digests.send(digest(file)));
              }
              workers.await();
            }
            digests.close();
          });
      stages.go(() -> digests.forEach(digest -> sorted.put(digest.file(), digest.hex())));
      stages.await();
    } catch (ExecutionException failure) {
      System.err.println("failed: " + failure.getMessage());
      System.exit(1);
    }
    sorted.forEach((file, hex) -> System.out.println(hex + "  " + file));
  }

  /** Closes {@code files} only on success: a failure interrupts whoever reads it. */
  private static void find(String[] folders, Sender<Path> files)
      throws IOException, InterruptedException {
    for (String folder : folders) {
      try (var paths = Files.walk(Path.of(folder))) {
        for (var found = paths.filter(Files::isRegularFile).iterator(); found.hasNext(); ) {
          files.send(found.next());
        }
      }
    }
    files.close();
  }

  private static Digest digest(Path file) throws IOException, NoSuchAlgorithmException {
    var sha256 = MessageDigest.getInstance("SHA-256");
    try (var channel =
        FileChannel.open(file)) { // Unlike Files.newInputStream, it heeds interrupts.
      for (var buffer = ByteBuffer.allocate(16_384); channel.read(buffer.clear()) >= 0; ) {
        sha256.update(buffer.flip());
      }
    }
    return new Digest(file, HexFormat.of().formatHex(sha256.digest()));
  }
}
