package dev.heddle.internal.agent.bytecode;

import java.util.function.IntBinaryOperator;
import java.util.stream.IntStream;

/** Loops whose checks need care, each from one number to another. Any loader can load it. */
public final class CountedLoops {
  private int limit;
  private int[] numbers = {};

  private CountedLoops() {}

  public static long below(int from, int to) {
    long hash = 0;
    for (int index = from; index < to; index++) {
      hash = hash * 31 + index;
    }
    return hash;
  }

  /** It runs on past the largest number if {@code to} is that, so it must count its turns. */
  public static long upTo(int from, int to) {
    long hash = 0;
    int turns = 0;
    for (int index = from; index <= to; index++) {
      hash = hash * 31 + index;
      if (++turns == 10_000) {
        break;
      }
    }
    return hash;
  }

  public static long inLongSteps(int from, int to) {
    long hash = 0;
    for (int index = from; index < to - 127; index += 127) {
      hash = hash * 31 + index;
    }
    return hash;
  }

  public static long changingBothEnds(int from, int to) {
    long hash = 0;
    int end = to;
    for (int index = from; index < end; index++) {
      hash = hash * 31 + index;
      if (index % 7 == 0) {
        continue;
      }
      end -= index % 5 == 0 ? 1 : 0;
      index += index % 3 == 0 && index < end - 2 ? 2 : 0;
    }
    return hash + end;
  }

  public static long besideASwitch(int from, int to) {
    long hash = 0;
    for (int index = from; index < to; index++) {
      switch (index & 3) {
        case 0 -> hash += index;
        case 1 -> hash *= 31;
        case 2 -> hash ^= 5;
        default -> hash--;
      }
    }
    return hash;
  }

  /** The body begins at a frame of its own. */
  public static long withABlockToBreakFrom(int from, int to) {
    long hash = 0;
    for (int index = from; index < to; index++) {
      do {
        if (index % 3 == 0) {
          break;
        }
        hash = hash * 31 + index;
      } while (false);
    }
    return hash;
  }

  /** The frame at the top of the loop has a stack, with an object that is not yet initialised. */
  public static long withinAnExpression(int from, int to) {
    return new StringBuilder(
            switch (from & 1) {
              case 0 -> {
                int hash = 0;
                for (int index = from; index < to; index++) {
                  hash = hash * 31 + index;
                }
                yield hash & 0xff;
              }
              default -> 1;
            })
        .capacity();
  }

  /** The frame at the top of the loop has one value on its stack. */
  public static long withinAnArgument(int from, int to) {
    return (long) to
        + switch (from & 1) {
          case 0 -> {
            for (from = Math.min(from, to); from < to; from++) {
              // Only the count matters.
            }
            yield from;
          }
          default -> 1;
        };
  }

  public static long throughFields(int from, int to) {
    var loops = new CountedLoops();
    loops.numbers = new int[to - from & 0xfff];
    loops.limit = 3_000;
    for (int index = 0; index < loops.numbers.length; index++) {
      loops.numbers[index] = from + index;
    }
    long hash = 0;
    try {
      for (int index = 0; index < loops.limit; index++) {
        hash = hash * 31 + loops.numbers[index];
      }
    } catch (ArrayIndexOutOfBoundsException tooFew) {
      hash = ~hash;
    }
    return hash;
  }

  /** Returns the line on which the limit fails to load. */
  public static int losingItsArray() {
    var numbers = new int[10];
    int index = 0;
    try {
      while (index < numbers.length) {
        numbers = index == 5 ? null : numbers;
        index++;
      }
    } catch (NullPointerException lost) {
      return lost.getStackTrace()[0].getLineNumber();
    }
    throw new AssertionError("the array was not lost");
  }

  public static long withTwoIntegers(int from, int to) {
    int odd = 0;
    long hash = 0;
    var numbers = IntStream.range(from, to).iterator();
    while (numbers.hasNext()) {
      odd += 3;
      hash = hash * 31 + numbers.nextInt() + odd;
    }
    return hash + odd;
  }

  /** Arithmetic would lose the sign of the zero. */
  public static long withTwoFractions(int from, int to) {
    double zero = -0.0;
    float sum = 0;
    for (long index = from; index < to; index++) {
      zero *= 2;
      sum += (index & 0xff) / 7f;
    }
    return Double.doubleToRawLongBits(zero) + Float.floatToRawIntBits(sum);
  }

  /**
   * Neither of the body's variables has a value at the end of every turn, and they share a slot.
   */
  public static long withVariablesOfItsOwn(int from, int to) {
    var hash = new long[1];
    var numbers = IntStream.range(from, to).iterator();
    while (numbers.hasNext()) {
      if (hash[0] % 2 == 0) {
        int narrow = numbers.nextInt();
        narrow++;
        hash[0] += narrow;
      } else {
        double wide = numbers.nextInt();
        wide *= wide;
        hash[0] ^= (long) wide;
      }
    }
    return hash[0];
  }

  /** Its test has a line of its own, where a breakpoint must be met in each turn. */
  static long withATestOnItsOwnLine(int from, int to) {
    long hash = 0;
    int index = from;
    while (index < to) {
      hash = hash * 31 + index;
      index++;
    }
    return hash;
  }

  public static long nested(int from, int to) {
    IntBinaryOperator mix = (left, right) -> left * 31 + right;
    int hash = 0;
    for (int round = 0; round < 3; round++) {
      for (int index = from; index < to; index++) {
        hash += index ^ round;
      }
      hash = mix.applyAsInt(hash, round);
    }
    return hash;
  }
}
