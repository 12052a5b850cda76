package dev.heddle.internal.agent.bytecode;

/** One loop of a method, which a <i>back edge</i>, an instruction that jumps backward, closes. */
final class Loop {
  /**
   * A variable with a number that each turn gets from the one before.
   *
   * @param type 0 to 3 for int, long, float and double, the order of their instructions
   */
  record Accumulator(int slot, int type) {
    int words() {
      return 1 + type % 2;
    }
  }

  private static final Accumulator[] NONE = {};

  /** In a loop of more bytes than this, a variable that is kept in memory hardly counts. */
  private static final int LONGEST_TIGHT = 96;

  /** Each accumulator makes the method's code longer, and its frame in the interpreter larger. */
  private static final int MOST_ACCUMULATORS = 2;

  /** Where the back edge stands, and the earliest place to which it leads. */
  final int edge;

  final int top;

  /** Whether it is innermost, calls nothing, and ends by stepping a variable. */
  boolean isCounted;

  /** Whether it is innermost and calls {@link Thread#onSpinWait}. */
  boolean spins;

  /** If it counts up to a limit, the branch that leaves it once that is passed; otherwise -1. */
  int test = -1;

  /** Some of its accumulators, if it is tight, always jumps back, and has no {@link #test}. */
  Accumulator[] accumulators = NONE;

  private final Code code;

  Loop(Code code, int top, int edge, boolean isInnermost) {
    this.code = code;
    this.top = top;
    this.edge = edge;
    if (isInnermost) {
      classify();
    }
  }

  private void classify() {
    boolean calls = false;
    boolean mayStoreNull = false; // Loading the limit could then throw, and from the wrong place.
    int lastButOne = Opcode.NOP;
    int last = Opcode.NOP;
    for (int offset = top; offset < edge; offset = code.next(offset)) {
      lastButOne = last;
      last = Opcode.withOperand(code.opcode(offset));
      calls |= Opcode.isCall(last);
      mayStoreNull |= Opcode.mayStoreReference(last);
      spins |=
          last == Opcode.INVOKESTATIC
              && code.file.namesMethod(code.start + offset + 1, "onSpinWait");
    }
    boolean adds = lastButOne >= Opcode.IADD && lastButOne <= Opcode.LSUB;
    isCounted =
        !calls
            && (last == Opcode.IINC || (adds && (last == Opcode.ISTORE || last == Opcode.LSTORE)));
    int found =
        isCounted && last == Opcode.IINC && !mayStoreNull && stepsItsCounter() ? findTest() : -1;
    // A test with a line of its own must run on each turn, for the sake of a breakpoint there.
    test = found < 0 || code.beginsALine(top) ? -1 : found;
    if (test < 0 && !spins && code.opcode(edge) == Opcode.GOTO && edge - top <= LONGEST_TIGHT) {
      accumulators = findAccumulators();
    }
  }

  /** The variable that a loop with a {@link #test} steps. */
  int counter() {
    return code.slot(edge - Opcode.length(Opcode.IINC));
  }

  /** Whether the loop ends by raising the variable that it begins by loading. */
  private boolean stepsItsCounter() {
    return code.opcode(edge) == Opcode.GOTO
        && code.file.bytes[code.start + edge - 1] > 0
        && Opcode.withOperand(code.opcode(top)) == Opcode.ILOAD
        && code.slot(top) == counter();
  }

  /**
   * Only the counter and the limit come before a test, and computing them twice changes nothing.
   */
  private int findTest() {
    int limit = code.next(top);
    int offset = limit;
    int depth = 0;
    for (int effect; offset < edge; offset = code.next(offset), depth += effect) {
      effect = Opcode.effectOnStack(code.opcode(offset));
      if (effect == Opcode.IMPURE || depth + effect < 1) {
        break;
      }
    }
    int opcode = code.opcode(offset);
    boolean isUpperBound = opcode == Opcode.IF_ICMPGE || opcode == Opcode.IF_ICMPGT;
    // The compiler unrolls a loop whose limit is a small constant, and does it best undisturbed.
    boolean isBrief = code.opcode(limit) <= Opcode.BIPUSH && code.next(limit) == offset;
    return depth == 1 && isUpperBound && !isBrief && code.target(offset, 0) > edge ? offset : -1;
  }

  /**
   * Control falls through from the top to a load of each of these, past no store of it, so the
   * verifier has already proved that it has that type at the back edge.
   */
  private Accumulator[] findAccumulators() {
    var loads = new Accumulator[Long.SIZE];
    long loaded = 0;
    long stored = 0;
    boolean fallsThrough = true;
    for (int offset = top; offset < edge; offset = code.next(offset)) {
      int opcode = Opcode.withOperand(code.opcode(offset));
      boolean steps = opcode == Opcode.IINC;
      boolean isStore = steps || (opcode >= Opcode.ISTORE && opcode <= Opcode.ASTORE);
      boolean isLoad = steps || (opcode >= Opcode.ILOAD && opcode <= Opcode.DLOAD);
      int slot = isStore || isLoad ? code.slot(offset) : Long.SIZE;
      long bit = slot < Long.SIZE ? 1L << slot : 0;
      if (isLoad && fallsThrough && (bit & ~stored & ~loaded) != 0) {
        loaded |= bit;
        loads[slot] = new Accumulator(slot, steps ? 0 : opcode - Opcode.ILOAD);
      }
      stored |= isStore ? bit : 0;
      fallsThrough &= Opcode.fallsThrough(opcode) && opcode != Opcode.WIDE;
    }
    long both = loaded & stored;
    var chosen = new Accumulator[Math.min(Long.bitCount(both), MOST_ACCUMULATORS)];
    for (int index = 0; index < chosen.length; index++, both &= both - 1) {
      chosen[index] = loads[Long.numberOfTrailingZeros(both)];
    }
    return chosen;
  }
}
