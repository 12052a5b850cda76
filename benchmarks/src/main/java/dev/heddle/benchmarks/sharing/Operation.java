package dev.heddle.benchmarks.sharing;

import dev.heddle.Chan;
import dev.heddle.Go;
import dev.heddle.Task;
import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;

/** The workloads, each of which repeats one operation of the scheduler in many goroutines. */
enum Operation {
  YIELD("Yield among 10,000"),
  WAKE_UP("Wake-up among 2,000 pairs"),
  SPAWN("Spawn by 128 parents"),
  SLEEP("Sleep of 1 ms among 10,000"),
  SOCKET("Socket wake-up among 2,000 pairs");

  /** Ends the workload. */
  static final AtomicBoolean STOPPED = new AtomicBoolean();

  private static final int PAIRS = 2_000;
  private static final int BATCH = 100;

  final String title;

  Operation(String title) {
    this.title = title;
  }

  void start() throws IOException {
    switch (this) {
      case YIELD -> repeat(10_000, Thread::yield);
      case SLEEP -> repeat(10_000, () -> Thread.sleep(1));
      case SPAWN -> repeat(128, Operation::spawnBatch);
      case WAKE_UP -> {
        for (int pair = 0; pair < PAIRS; pair++) {
          Chan<Boolean> channel = Chan.unbuffered();
          // A round trip has two wake-ups, and each side counts one.
          repeat(
              1,
              () -> {
                channel.send(true);
                channel.receive();
              });
          repeat(
              1,
              () -> {
                channel.receive();
                channel.send(true);
              });
        }
      }
      case SOCKET -> {
        try (var listener = Listener.listen("127.0.0.1:0")) {
          for (int pair = 0; pair < PAIRS; pair++) {
            Conn client = Conn.dial("127.0.0.1:" + listener.port());
            client.write(new byte[1]);
            echo(client);
            echo(listener.accept());
          }
        }
      }
    }
  }

  /** The parent's own wake-up counts as one more operation, beside a hundred spawns. */
  private static void spawnBatch() throws InterruptedException {
    var finished = new CountDownLatch(BATCH);
    for (int child = 0; child < BATCH; child++) {
      Go.go(
          () -> {
            Recorder.countOperation();
            finished.countDown();
          });
    }
    finished.await();
  }

  private static void echo(Conn conn) {
    var message = new byte[1];
    repeat(1, () -> conn.write(message, 0, conn.read(message)));
  }

  private static void repeat(int goroutines, Task operation) {
    for (int index = 0; index < goroutines; index++) {
      Go.go(
          () -> {
            while (!STOPPED.get()) {
              operation.run();
              Recorder.countOperation();
            }
          });
    }
  }
}
