package dev.heddle.compatibility.differential;

import dev.heddle.testing.Work;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.SplittableRandom;
import org.lmdbjava.Dbi;
import org.lmdbjava.DbiFlags;
import org.lmdbjava.Env;
import org.lmdbjava.EnvFlags;
import org.lmdbjava.Txn;

/**
 * Threads take turns at writing to one database. A write transaction holds a pthread mutex, so the
 * OS thread that began it must end it, and nothing within one may block in Java.
 */
final class Lmdb implements Library {
  private static final long TOTAL_KEY = 0;

  private final Env<ByteBuffer> environment;
  private final Dbi<ByteBuffer> database;

  Lmdb(Path folder) {
    environment = Env.create().setMapSize(64 << 20).open(folder.toFile(), EnvFlags.MDB_NOSYNC);
    database = environment.openDbi("values", DbiFlags.MDB_CREATE);
  }

  @Override
  public String use(SplittableRandom random) {
    // Allocating a direct buffer takes a lock, so it comes before the transaction.
    ByteBuffer key = ByteBuffer.allocateDirect(Long.BYTES);
    ByteBuffer value = ByteBuffer.allocateDirect(Long.BYTES);
    long sum = 0;
    // Others compete for the processors while this thread has its turn, and the other way round.
    Work.compute(Duration.ofMillis(random.nextInt(20)));
    try (Txn<ByteBuffer> transaction = environment.txnWrite()) {
      long total = read(transaction, key.putLong(0, TOTAL_KEY));
      for (int entry = 0; entry < 50; entry++) {
        Work.compute(Duration.ofNanos(200_000));
        key.putLong(0, random.nextLong());
        database.put(transaction, key, value.putLong(0, random.nextLong()));
        sum += read(transaction, key);
      }
      database.put(transaction, key.putLong(0, TOTAL_KEY), value.putLong(0, total + sum));
      transaction.commit();
    }
    return Long.toString(sum);
  }

  @Override
  public String outcome() {
    try (Txn<ByteBuffer> transaction = environment.txnRead()) {
      ByteBuffer key = ByteBuffer.allocateDirect(Long.BYTES).putLong(0, TOTAL_KEY);
      return database.stat(transaction).entries + " entries, total " + read(transaction, key);
    }
  }

  private long read(Txn<ByteBuffer> transaction, ByteBuffer key) {
    ByteBuffer found = database.get(transaction, key);
    return found == null ? 0 : found.getLong(0);
  }

  @Override
  public void close() {
    environment.close();
  }
}
