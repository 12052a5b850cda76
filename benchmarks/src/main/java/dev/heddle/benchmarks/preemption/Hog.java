package dev.heddle.benchmarks.preemption;

import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.jspecify.annotations.Nullable;

/** Computations that never end, chosen for the variety of places in which they must be stopped. */
enum Hog {
  LOOP("loop"),
  COUNTED_LOOP("counted loop"),
  RECURSION("recursion"),
  HIDDEN_CLASS("hidden class"),
  REGEX("catastrophic regex"),
  REPLACE_ALL("replaceAll"),
  INDEX_OF("String.indexOf"),
  POWER("BigInteger.pow"),
  SORT("sort"),
  FOR_EACH("ConcurrentHashMap.forEach"),
  ADD_ALL_ABSENT("CopyOnWriteArrayList.addAllAbsent"),
  PBKDF2("PBKDF2"),
  GZIP("gzip");

  @SuppressWarnings("NonFinalStaticField") // Keeps the compiler from dropping the work.
  static volatile @Nullable Object sink;

  final String title;

  Hog(String title) {
    this.title = title;
  }

  /**
   * Builds the input, and returns a task that computes on it for ever. A failure ends the process,
   * since the figure would otherwise be taken beside fewer hogs than it claims.
   */
  Runnable prepare() throws IOException, ReflectiveOperationException {
    Callable<?> step = step();
    return () -> {
      try {
        while (true) {
          sink = step.call();
        }
      } catch (Exception | Error failure) {
        System.err.println(title + " failed: " + failure);
        Runtime.getRuntime().halt(1);
      }
    };
  }

  private Callable<?> step() throws IOException, ReflectiveOperationException {
    return switch (this) {
      case LOOP -> Executors.callable(new Spinner());
      case COUNTED_LOOP -> Hog::countedLoop;
      case RECURSION -> () -> fibonacci(60);
      case HIDDEN_CLASS -> Executors.callable(Spinner.hidden());
      case REGEX -> {
        Pattern backtracking = Pattern.compile("(.*x){25}y");
        String text = "x".repeat(50);
        yield () -> backtracking.matcher(text).matches();
      }
      case REPLACE_ALL -> {
        String text = "warp and weft ".repeat(100_000);
        yield () -> text.replaceAll("\\s+", "-");
      }
      case INDEX_OF -> {
        String text = "x".repeat(400_000);
        String nearMatch = "x".repeat(2_000) + "y";
        yield () -> text.indexOf(nearMatch);
      }
      case POWER -> () -> BigInteger.valueOf(7).pow(1_000_000);
      case SORT -> Executors.callable(Work.SORT.ofSize(200_000));
      case FOR_EACH -> {
        var map = new ConcurrentHashMap<Integer, Integer>();
        IntStream.range(0, 1_000_000).forEach(number -> map.put(number, number));
        yield () -> sumOfSines(map);
      }
      case ADD_ALL_ABSENT -> {
        List<Integer> distinct = IntStream.range(0, 20_000).boxed().toList();
        yield () -> new CopyOnWriteArrayList<Integer>().addAllAbsent(distinct);
      }
      case PBKDF2 -> Hog::deriveKey;
      case GZIP -> {
        byte[] letters = randomLetters(2_000_000);
        yield () -> compress(letters);
      }
    };
  }

  /** The JIT treats a loop with an {@code int} counter and a fixed bound as a special case. */
  private static int countedLoop() {
    int value = 0;
    for (int turn = 0; turn < 2_000_000_000; turn++) {
      value = (value * 31 + turn) ^ (value >>> 7);
    }
    return value;
  }

  private static long fibonacci(int index) {
    return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
  }

  private static double sumOfSines(ConcurrentHashMap<Integer, Integer> map) {
    var sum = new double[1];
    map.forEach((key, value) -> sum[0] += Math.sin(key));
    return sum[0];
  }

  private static byte[] deriveKey() throws GeneralSecurityException {
    var request = new PBEKeySpec("password".toCharArray(), new byte[16], 600_000, 256);
    return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
        .generateSecret(request)
        .getEncoded();
  }

  /** A small alphabet gives the compressor many short matches to search, which is its slow case. */
  private static byte[] randomLetters(int count) {
    var random = new Random(1);
    var letters = new byte[count];
    for (int index = 0; index < count; index++) {
      letters[index] = (byte) random.nextInt('a', 'i');
    }
    return letters;
  }

  static int compress(byte[] bytes) throws IOException {
    try (var stream = new GZIPOutputStream(OutputStream.nullOutputStream())) {
      stream.write(bytes);
    }
    return bytes.length;
  }
}
