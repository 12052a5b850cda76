package dev.heddle.compatibility.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.heddle.Go;
import dev.heddle.Mode;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Uses each library on many virtual threads at once, and prints a digest of its results. Under the
 * agent a last line says how often a computation was made to give way. The argument is a folder.
 */
final class Workload {
  static final String GAVE_WAY = "gave way ";

  private static final int THREADS = 40;
  private static final long SEED = 1;

  private Workload() {}

  public static void main(String[] arguments) throws Exception {
    Thread.startVirtualThread(Workload::tick);
    report("collections", JdkLibraries::collections);
    report("regex", JdkLibraries::regex);
    report("xml", JdkLibraries::xml);
    report("crypto", JdkLibraries::crypto);
    report("zip", JdkLibraries::zip);
    report("jackson", new Jackson());
    report("sqlite", new Sqlite());
    report("lmdb", new Lmdb(Path.of(arguments[0])));
    if (Go.mode() == Mode.AGENT) {
      Stats stats = Scheduler.global().stats();
      System.out.println(GAVE_WAY + (stats.preemptions() + stats.handOffs()));
    }
  }

  /** Gives the scheduler a reason to preempt, several times a millisecond. */
  private static void tick() {
    while (true) {
      LockSupport.parkNanos(200_000);
    }
  }

  private static void report(String name, Library library) throws Exception {
    var random = new SplittableRandom(SEED);
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    // The first use initialises the library, during which a virtual thread could block.
    digest.update(library.use(random.split()).getBytes(UTF_8));
    var results = new ArrayList<Future<String>>();
    for (int index = 0; index < THREADS; index++) {
      SplittableRandom own = random.split();
      var result = new FutureTask<>(() -> library.use(own));
      Thread.startVirtualThread(result);
      results.add(result);
    }
    for (Future<String> result : results) {
      digest.update(result.get(20, TimeUnit.SECONDS).getBytes(UTF_8));
    }
    digest.update(library.outcome().getBytes(UTF_8));
    // After a failure the library stays open, since threads may still be inside its native code.
    library.close();
    System.out.println(name + " " + HexFormat.of().formatHex(digest.digest()));
  }
}
