package dev.heddle.agent;

import dev.heddle.testing.Median;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.GZIPOutputStream;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * Given a kind of endless computation and a count, starts that many, waits until all have had a
 * turn, and then sleeps and talks over a socket beside them. It prints the median milliseconds of a
 * round of that, and how many threads compute at once.
 */
final class Spinners {
  @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the work.
  static volatile long sink;

  private Spinners() {}

  enum Kind {
    LOOP {
      @Override
      void compute() {
        for (long value = 1; value != 0; value = value * 31 + 1 | 1) {
          // An odd number is never zero.
        }
      }
    },
    EMPTY_LOOP {
      @Override
      void compute() {
        while (true) {}
      }
    },
    COMPRESSION {
      @Override
      void compute() throws Exception {
        var endless =
            new InputStream() {
              @Override
              public int read() {
                return 0;
              }

              @Override
              public int read(byte[] buffer, int offset, int length) {
                return length;
              }
            };
        sink = endless.transferTo(new GZIPOutputStream(OutputStream.nullOutputStream()));
      }
    },
    SPIN_WAIT {
      @Override
      void compute() {
        while (sink != -1) {
          Thread.onSpinWait();
        }
      }
    },
    YIELD {
      @Override
      void compute() {
        Thread.yield();
      }
    },
    COUNTED_LOOPS {
      @Override
      void compute() {
        long value = 1;
        for (int step = 0; step < Integer.MAX_VALUE - 1; step++) {
          value = value * 31 + (value >>> 7) + step;
        }
        sink = value;
      }
    },
    HOLDING_A_MONITOR {
      @Override
      void compute() throws Exception {
        var monitor = new int[1];
        synchronized (monitor) {
          LOOP.compute();
        }
      }
    },
    RECURSION {
      @Override
      void compute() {
        sink = fibonacci(90);
      }
    },
    STREAM {
      @Override
      void compute() {
        sink = LongStream.range(0, Long.MAX_VALUE).map(n -> n * n).filter(n -> n % 7 == 3).sum();
      }
    },
    STREAM_OF_METHOD_REFERENCES {
      @Override
      void compute() {
        sink =
            IntStream.range(0, Integer.MAX_VALUE)
                .mapToDouble(Math::sqrt)
                .map(Math::log1p)
                .filter(Double::isNaN)
                .count();
      }
    },
    REGEX {
      @Override
      void compute() {
        sink = Pattern.matches("(.*a){25}x", "a".repeat(70)) ? 1 : 0;
      }
    },
    BIG_INTEGER {
      @Override
      void compute() {
        sink = BigInteger.valueOf(3).pow(3_000_000).bitLength();
      }
    },
    PRIMES {
      @Override
      void compute() {
        sink = BigInteger.probablePrime(6_000, new Random(1)).bitLength();
      }
    },
    SORTING {
      private static final int[] SHUFFLED = new Random(1).ints(1_000_000).toArray();

      @Override
      void compute() {
        Arrays.sort(SHUFFLED.clone());
      }
    },
    PASSWORD_HASH {
      @Override
      void compute() throws Exception {
        var password = new PBEKeySpec(new char[] {'x'}, new byte[8], Integer.MAX_VALUE, 256);
        SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(password);
      }
    };

    abstract void compute() throws Exception;
  }

  private static long fibonacci(int index) {
    return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
  }

  /** Starts endless computations, and returns what counts down as each begins. */
  static CountDownLatch start(Kind kind, int count) {
    var started = new CountDownLatch(count);
    for (int index = 0; index < count; index++) {
      Thread.startVirtualThread(
          new FutureTask<Void>(
              () -> {
                started.countDown();
                while (true) {
                  kind.compute();
                }
              }));
    }
    return started;
  }

  public static void main(String[] arguments) throws Exception {
    Kind kind = Kind.valueOf(arguments[0]);
    int first = Integer.getInteger("heddle.procs");
    long median = 0;
    for (int count : new int[] {first, Integer.parseInt(arguments[1]) - first}) {
      start(kind, count).await();
      var talk = new FutureTask<>(Spinners::sleepAndTalk);
      Thread.startVirtualThread(talk);
      median = talk.get();
    }
    System.out.print(median / 1_000_000 + " " + Median.of(9, Spinners::busyWorkers));
    Runtime.getRuntime().halt(0);
  }

  /** The workers that the kernel has on a core, or ready for one. */
  private static long busyWorkers() throws Exception {
    Thread.sleep(5);
    long busy = 0;
    for (File thread : new File("/proc/self/task").listFiles()) {
      try {
        String stat = Files.readString(thread.toPath().resolve("stat"));
        // Later JDKs cut the middle out of a long name.
        busy += stat.contains("(heddle-") && stat.contains("er-") && stat.contains(") R ") ? 1 : 0;
      } catch (IOException ended) {
        // It is not busy.
      }
    }
    return busy;
  }

  /** Returns the median time of a sleep and an echo. */
  private static long sleepAndTalk() throws Exception {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (var listener = new ServerSocket(0, 1, loopback);
        var client = new Socket(loopback, listener.getLocalPort());
        Socket server = listener.accept()) {
      Thread.startVirtualThread(
          new FutureTask<>(() -> server.getInputStream().transferTo(server.getOutputStream())));
      return Median.time(
          20,
          () -> {
            Thread.sleep(1);
            client.getOutputStream().write(7);
            if (client.getInputStream().read() != 7) {
              throw new AssertionError("a wrong echo");
            }
          });
    }
  }
}
