package dev.heddle.internal.agent.bytecode;

import java.util.Arrays;

/**
 * The checks of one method. Each stands before a <i>back edge</i>, an instruction that jumps
 * backward, and a jump to that instruction now lands on its check.
 *
 * <p>Most checks are <i>split</i>: they jump back themselves unless a call of the scheduler is due.
 * The JIT compiler then sees an inner loop that calls nothing, which it can unroll and hoist loads
 * from.
 *
 * <p>A loop that counts up to a limit is cut into <i>strips</i> of turns, and checked only between
 * them, so that it keeps its registers and its vector instructions:
 *
 * <pre>
 * top:  if (i >= limit) goto exit;
 *       beginStrip(i, site);                        // added
 * body: ...; i++;
 *       if (i < endOfStrip(limit, site)) goto body; // added
 *       if (i >= limit) goto exit;                  // added
 *       goto top;
 * </pre>
 *
 * <p>Only the program's own test ever leaves the loop, so no state of the bridge can change a
 * result. While the site is disarmed the last jump is never reached, and is not compiled.
 */
final class MethodChecks implements CodeTables.Relocation {
  // The bridge's methods, in the order of their constants.
  static final int CHECK = 0;
  static final int IS_DUE = 1;
  static final int LOOK = 2;
  static final int BEGIN_STRIP = 3;
  static final int END_OF_STRIP = 4;

  /** The length of a call of the bridge, with its site. */
  private static final int CALL = 6;

  /** HotSpot does not compile a longer method. */
  private static final int LONGEST_COMPILED = 8_000;

  private final String method;
  private final Code code;
  private final Loops loops;

  /**
   * The instructions at which code is added, in order: it comes before a back edge, and after the
   * test of a loop with strips.
   */
  private final int[] places;

  /** The back edge to which each place belongs. */
  private final int[] edges;

  /** The bytes that are added at the places before each, and last at all of them. */
  private final int[] growth;

  MethodChecks(String method, Code code, Loops loops) {
    this.method = method;
    this.code = code;
    this.loops = loops;
    places = new int[loops.backEdges.cardinality() + loops.bounded.cardinality()];
    edges = new int[places.length];
    growth = new int[places.length + 1];
    for (int index = 0, edge = -1; index < places.length; index++) {
      edge = loops.backEdges.nextSetBit(edge + 1);
      int width = isSplit(edge) ? 2 * CALL + 1 : CALL;
      if (loops.bounded.get(edge)) {
        int test = Loops.test(code, edge);
        addPlace(index++, test, edge, 2 + CALL);
        width = 2 * (code.next(test) - code.target(edge, 0)) + CALL;
      }
      addPlace(index, edge, edge, width);
    }
  }

  private void addPlace(int index, int offset, int edge, int width) {
    places[index] = offset;
    edges[index] = edge;
    // Padding keeps the tables of switches aligned.
    growth[index + 1] = growth[index] + (loops.hasSwitch ? (width + 3) & ~3 : width);
  }

  private boolean isSplit(int edge) {
    return code.opcode(edge) == Opcode.GOTO;
  }

  /** The most that these checks add to the class, counting longer and repeated frames. */
  int mostGrowth() {
    int tables = code.file.afterAttribute(code.attribute) - code.start - code.length;
    return growth[places.length] + 3 * places.length + (loops.bounded.isEmpty() ? 0 : tables);
  }

  /** Whether every jump stays within 16 bits, and a method that could be compiled still can. */
  boolean fit() {
    return moved(code.length)
        <= (code.length <= LONGEST_COMPILED ? LONGEST_COMPILED : Short.MAX_VALUE);
  }

  @Override
  public int moved(int offset) {
    int found = Arrays.binarySearch(places, offset);
    return offset + growth[found < 0 ? -found - 1 : found];
  }

  @Override
  public int repeatsFrame(int offset) {
    int edge = loops.backEdges.nextSetBit(offset);
    boolean topsStrips = edge >= 0 && loops.bounded.get(edge) && code.target(edge, 0) == offset;
    return topsStrips ? moved(code.next(Loops.test(code, edge))) : -1;
  }

  /** Copies on to the end of this method's code, given the first of the new constants. */
  void write(Splice splice, String className, int constants) {
    splice.copyUpTo(code.attribute);
    int attribute = splice.written;
    splice.copy(ClassBytes.ATTRIBUTE_HEADER);
    splice.put16(splice.take16() + 1); // A site goes on the stack.
    splice.copyUpTo(code.start);
    int start = splice.written;
    splice.set(start - 4, 4, moved(code.length));
    for (int offset = 0, place = 0; offset < code.length; offset = code.next(offset)) {
      if (code.jumps(offset) > 0) {
        splice.copyUpTo(code.start + offset);
        int edge = place < places.length && places[place] == offset ? edges[place++] : -1;
        if (edge == offset) {
          writeCheck(splice, site(className, edge), edge, constants, start);
          padUpTo(splice, start + moved(offset + 1) - 1);
        }
        copyJump(splice, offset, splice.written - start);
        if (edge > offset) {
          splice.put8(Opcode.ILOAD); // It loads the variable that the loop steps.
          splice.put8(code.file.unsigned8(code.start + edge - 2));
          writeCall(splice, site(className, edge), Splice.hook(constants, BEGIN_STRIP));
          padUpTo(splice, start + moved(code.next(offset)));
        }
      }
    }
    splice.copyUpTo(code.start + code.length);
    new CodeTables(code.file, splice, this).copy();
    splice.endAttribute(attribute);
  }

  /** The number that an edge's calls pass, which is negative in a loop that waits by spinning. */
  private int site(String className, int edge) {
    boolean counted = loops.counted.get(edge);
    int site = Sites.of(className, method, counted ? Sites.Kind.COUNTED_LOOP : Sites.Kind.LOOP);
    Sites.add(site);
    return loops.spinning.get(edge) ? site | 1 << 15 : site;
  }

  private void writeCheck(Splice splice, int site, int edge, int constants, int start) {
    int top = code.target(edge, 0);
    if (loops.bounded.get(edge)) {
      int test = Loops.test(code, edge);
      int staysIf = code.opcode(test) == Opcode.IF_ICMPGE ? Opcode.IF_ICMPLT : Opcode.IF_ICMPLE;
      splice.repeat(code.start + top, test - top);
      writeCall(splice, site, Splice.hook(constants, END_OF_STRIP));
      writeBranch(splice, staysIf, start + moved(code.next(test)));
      splice.repeat(code.start + top, test - top);
      writeBranch(splice, code.opcode(test), start + moved(code.target(test, 0)));
    } else if (isSplit(edge)) {
      writeCall(splice, site, Splice.hook(constants, IS_DUE));
      writeBranch(splice, Opcode.IFEQ, start + moved(top));
      splice.put8(loops.spinning.get(edge) ? Opcode.ICONST_M1 : Opcode.ICONST_0);
      splice.put8(Opcode.INVOKESTATIC);
      splice.put16(Splice.hook(constants, LOOK));
    } else {
      writeCall(splice, site, Splice.hook(constants, CHECK));
    }
  }

  private static void writeCall(Splice splice, int site, int hook) {
    splice.put8(Opcode.SIPUSH);
    splice.put16(site);
    splice.put8(Opcode.INVOKESTATIC);
    splice.put16(hook);
  }

  private static void writeBranch(Splice splice, int opcode, int position) {
    int distance = position - splice.written;
    splice.put8(opcode);
    splice.put16(distance & 0xffff);
  }

  private static void padUpTo(Splice splice, int position) {
    while (splice.written < position) {
      splice.put8(Opcode.NOP);
    }
  }

  private void copyJump(Splice splice, int offset, int newOffset) {
    int position = splice.written;
    splice.copyUpTo(code.start + code.next(offset));
    for (int index = code.jumps(offset) - 1; index >= 0; index--) {
      splice.set(
          position + code.jump(offset, index) - offset,
          code.jumpsShort(offset) ? 2 : 4,
          moved(code.target(offset, index)) - newOffset);
    }
  }
}
