package dev.heddle.benchmarks.agent;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computations, most of a few milliseconds, chosen for the variety of their loops. One that has
 * loops of its own keeps them in the method of its name, where {@link ArmedChecks} looks for them.
 */
public enum Kernel {
  VECTOR_SUM,
  MATRIX_PRODUCT,
  SIEVE,
  RECURSION,
  COLLATZ,
  LONG_COUNTER,
  COUNTED_LOOP,
  LINKED_LIST,
  ITERATOR,
  BINARY_SEARCH,
  QUICKSORT,
  MANDELBROT,
  INTERPRETER,
  HASH_MAP,
  STREAM,
  REGEX,
  JACKSON;

  private record Node(int value, @Nullable Node next) {}

  private static final int[] NUMBERS = new Random(1).ints(1 << 16, 0, 1 << 20).toArray();
  private static final int[] SORTED = IntStream.of(NUMBERS).sorted().toArray();
  private static final List<Integer> BOXED =
      new ArrayList<>(IntStream.of(NUMBERS).boxed().toList());
  private static final Pattern WORD = Pattern.compile("[a-m]\\w*\\d");
  private static final String TEXT =
      IntStream.of(NUMBERS)
          .mapToObj(number -> Long.toString(number * 1_000_000_007L, Character.MAX_RADIX))
          .collect(Collectors.joining(" "));
  private static final Node LIST = list();
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final List<Map<String, Object>> DOCUMENTS =
      IntStream.range(0, 2_000)
          .mapToObj(
              id ->
                  Map.<String, Object>of(
                      "id", id, "name", "item \"" + id + "\"", "tags", BOXED.subList(id, id + 12)))
          .toList();

  long run() throws IOException {
    return switch (this) {
      case VECTOR_SUM -> vectorSum();
      case MATRIX_PRODUCT -> matrixProduct(160);
      case SIEVE -> sieve(1_000_000);
      case RECURSION -> fibonacci(29);
      case COLLATZ -> collatz(20_000);
      case LONG_COUNTER -> longCounter();
      case COUNTED_LOOP -> countedLoop();
      case LINKED_LIST -> linkedList();
      case ITERATOR -> iterator();
      case BINARY_SEARCH -> binarySearch();
      case QUICKSORT -> quicksort(NUMBERS.clone(), 0, NUMBERS.length - 1);
      case MANDELBROT -> mandelbrot(160);
      case INTERPRETER -> interpreter();
      case HASH_MAP -> hashMap();
      case STREAM -> IntStream.range(0, 1_000_000).map(n -> n * n).filter(n -> n % 7 == 2).count();
      case REGEX -> WORD.matcher(TEXT).results().count();
      case JACKSON -> JSON.readTree(JSON.writeValueAsBytes(DOCUMENTS)).size();
    };
  }

  private static Node list() {
    var head = new Node(0, null);
    for (int index = 0; index < 4_096; index++) {
      head = new Node(NUMBERS[index], head);
    }
    return head;
  }

  private static long vectorSum() {
    int sum = 0;
    for (int round = 0; round < 100; round++) {
      for (int number : NUMBERS) {
        sum += number ^ round;
      }
    }
    return sum;
  }

  private static long matrixProduct(int size) {
    var left = new double[size][size];
    var right = new double[size][size];
    var product = new double[size][size];
    for (int row = 0; row < size; row++) {
      for (int middle = 0; middle < size; middle++) {
        for (int column = 0; column < size; column++) {
          product[row][column] += (left[row][middle] + 1) * (right[middle][column] + 1);
        }
      }
    }
    return (long) product[1][1];
  }

  private static long sieve(int limit) {
    var composite = new boolean[limit];
    long primes = 0;
    for (int candidate = 2; candidate < limit; candidate++) {
      if (!composite[candidate]) {
        primes++;
        for (int multiple = 2 * candidate; multiple < limit; multiple += candidate) {
          composite[multiple] = true;
        }
      }
    }
    return primes;
  }

  private static long fibonacci(int index) {
    return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
  }

  private static long collatz(int limit) {
    long steps = 0;
    for (int start = 1; start < limit; start++) {
      for (long value = start; value != 1; value = value % 2 == 0 ? value / 2 : 3 * value + 1) {
        steps++;
      }
    }
    return steps;
  }

  private static long longCounter() {
    long sum = 0;
    for (long index = 0; index < 4_000_000; index++) {
      sum += index ^ (index >>> 3);
    }
    return sum;
  }

  /** One innermost loop that lasts tens of milliseconds, so that its own check must be armed. */
  private static long countedLoop() {
    int sum = 0;
    for (int index = 0; index < 60_000_000; index++) {
      sum += NUMBERS[index & 0xfff] ^ index;
    }
    return sum;
  }

  private static long linkedList() {
    long sum = 0;
    for (int round = 0; round < 300; round++) {
      for (Node node = LIST; node != null; node = node.next()) {
        sum += node.value();
      }
    }
    return sum;
  }

  private static long iterator() {
    long sum = 0;
    for (int round = 0; round < 30; round++) {
      for (int number : BOXED) {
        sum += number;
      }
    }
    return sum;
  }

  private static long binarySearch() {
    long sum = 0;
    for (int wanted : NUMBERS) {
      int low = 0;
      int high = SORTED.length;
      while (low < high) {
        int middle = (low + high) >>> 1;
        if (SORTED[middle] < wanted) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      sum += low;
    }
    return sum;
  }

  private static long quicksort(int[] values, int first, int last) {
    if (first >= last) {
      return 1;
    }
    int pivot = values[(first + last) >>> 1];
    int low = first;
    int high = last;
    while (low <= high) {
      while (values[low] < pivot) {
        low++;
      }
      while (values[high] > pivot) {
        high--;
      }
      if (low <= high) {
        int held = values[low];
        values[low++] = values[high];
        values[high--] = held;
      }
    }
    return quicksort(values, first, high) + quicksort(values, low, last);
  }

  private static long mandelbrot(int size) {
    long turns = 0;
    for (int pixel = 0; pixel < size * size; pixel++) {
      int row = pixel / size;
      double startReal = 3.0 * (pixel % size) / size - 2;
      double startImaginary = 2.0 * row / size - 1;
      double real = 0;
      double imaginary = 0;
      for (int turn = 0; real * real + imaginary * imaginary < 4 && turn < 150; turn++) {
        double next = real * real - imaginary * imaginary + startReal;
        imaginary = 2 * real * imaginary + startImaginary;
        real = next;
        turns++;
      }
    }
    return turns;
  }

  private static long interpreter() {
    long accumulator = 1;
    int counter = 0;
    while (true) {
      switch (NUMBERS[counter++ & 63] & 3) {
        case 0 -> accumulator += counter;
        case 1 -> accumulator ^= accumulator << 7;
        case 2 -> accumulator *= 31;
        default -> {
          if (counter > 1_500_000) {
            return accumulator;
          }
        }
      }
    }
  }

  private static long hashMap() {
    var counts = new HashMap<Integer, Integer>();
    for (Integer number : BOXED) {
      counts.merge(number & 0x3fff, 1, Integer::sum);
    }
    return counts.size();
  }
}
