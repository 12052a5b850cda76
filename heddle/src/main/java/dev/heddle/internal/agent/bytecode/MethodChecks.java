package dev.heddle.internal.agent.bytecode;

import dev.heddle.internal.agent.bytecode.Loop.Accumulator;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The checks of one method. Each stands before a <i>back edge</i>, an instruction that jumps
 * backward, and a jump to that instruction now lands on its check.
 *
 * <p>Most checks are <i>split</i>: they jump back themselves unless a call of the scheduler is due.
 * The JIT compiler then sees an inner loop that calls nothing, which it can unroll and hoist loads
 * from. Around that call it holds copies of the loop's {@linkplain Loop#accumulators accumulators},
 * which then replace them: the compiler would otherwise keep them in memory all through the loop.
 * No debugger can change one meanwhile, since HotSpot lets it set only a virtual thread's top
 * frame.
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
 *
 * <p>HotSpot judges a method by its length, disarmed checks included. So a method near one of its
 * limits gets <i>compact</i> checks, which are a plain call in every loop that is not counted.
 */
final class MethodChecks implements CodeTables.Relocation {
  // The bridge's methods, in the order of their constants.
  private static final int CHECK = 0;
  private static final int CHECKS_LEFT = 1;
  private static final int LOOK = 2;
  private static final int BEGIN_STRIP = 3;
  private static final int END_OF_STRIP = 4;

  /** The first of four, one for each type of accumulator. */
  static final int COPY = 5;

  /** The length of a load, a call of {@link #COPY} and a store. */
  private static final int CARRY = 7;

  /** The length of a call of the bridge, with its site. */
  private static final int CALL = 6;

  /** HotSpot does not inline a longer method, however hot. */
  private static final int LONGEST_INLINED = 325;

  /** HotSpot does not compile a longer method. */
  private static final int LONGEST_COMPILED = 8_000;

  private final String method;
  private final Code code;
  private final boolean isCompact;

  /**
   * The instructions at which code is added, in order: it comes before a back edge, and after the
   * test of a loop with strips.
   */
  private final int[] places;

  /** The loop to which each place belongs. */
  private final Loop[] loops;

  /** The bytes that are added at the places before each, and last at all of them. */
  private final int[] growth;

  private int count;

  /** The most words that copies of accumulators take on the stack. */
  int carriedWords;

  /**
   * Chooses the checks for a method's loops. Returns null if any would put a jump beyond 16 bits,
   * or keep from the compiler a method that it would have taken.
   */
  static @Nullable MethodChecks choose(String method, Code code, List<Loop> loops) {
    var full = new MethodChecks(method, code, loops, false);
    int most = code.length <= LONGEST_COMPILED ? LONGEST_COMPILED : Short.MAX_VALUE;
    int wanted = code.length <= LONGEST_INLINED ? LONGEST_INLINED : most;
    if (full.fitIn(wanted)) {
      return full;
    }
    var compact = new MethodChecks(method, code, loops, true);
    return compact.fitIn(wanted) ? compact : full.fitIn(most) ? full : null;
  }

  private MethodChecks(String method, Code code, List<Loop> found, boolean isCompact) {
    this.method = method;
    this.code = code;
    this.isCompact = isCompact;
    places = new int[2 * found.size()];
    loops = new Loop[places.length];
    growth = new int[places.length + 1];
    for (int index = 0; index < found.size(); index++) {
      Loop loop = found.get(index);
      if (loop.test >= 0) {
        addPlace(loop.test, loop, 2 + CALL);
        addPlace(loop.edge, loop, 2 * (code.next(loop.test) - loop.top) + CALL);
      } else if (isSplit(loop)) {
        Accumulator[] carried = loop.accumulators;
        int words = 0;
        for (Accumulator each : carried) {
          words += each.words();
        }
        carriedWords = Math.max(carriedWords, words);
        addPlace(loop.edge, loop, 2 * CALL + 1 + CARRY * carried.length);
      } else {
        addPlace(loop.edge, loop, CALL);
      }
    }
  }

  private void addPlace(int offset, Loop loop, int width) {
    places[count] = offset;
    loops[count] = loop;
    // Padding keeps the tables of switches aligned.
    growth[count + 1] = growth[count] + (code.hasSwitch ? (width + 3) & ~3 : width);
    count++;
  }

  private boolean isSplit(Loop loop) {
    return code.opcode(loop.edge) == Opcode.GOTO && (loop.isCounted || !isCompact);
  }

  /** The most that these checks add to the class, counting longer and repeated frames. */
  int mostGrowth() {
    int tables = code.file.afterAttribute(code.attribute) - code.start - code.length;
    return growth[count] + 3 * count + (2 * count > places.length ? tables : 0);
  }

  private boolean fitIn(int length) {
    return moved(code.length) <= length;
  }

  @Override
  public int moved(int offset) {
    return offset + growth[placeFrom(offset)];
  }

  /** The index of the first place that is not before {@code offset}. */
  private int placeFrom(int offset) {
    int found = Arrays.binarySearch(places, 0, count, offset);
    return found < 0 ? -found - 1 : found;
  }

  @Override
  public int repeatsFrame(int offset) {
    int place = placeFrom(offset);
    boolean topsStrips = place < count && loops[place].test >= 0 && loops[place].top == offset;
    return topsStrips ? moved(code.next(loops[place].test)) : -1;
  }

  /** Copies on to the end of this method's code, given the first of the new constants. */
  void write(Splice splice, String className, int constants) {
    splice.copyUpTo(code.attribute);
    int attribute = splice.written;
    splice.copy(ClassBytes.ATTRIBUTE_HEADER);
    splice.put16(splice.take16() + 1 + carriedWords); // A site goes on the stack too.
    splice.copyUpTo(code.start);
    int start = splice.written;
    splice.set(start - 4, 4, moved(code.length));
    for (int offset = 0, place = 0; offset < code.length; offset = code.next(offset)) {
      if (code.jumps(offset) > 0) {
        splice.copyUpTo(code.start + offset);
        Loop loop = place < count && places[place] == offset ? loops[place++] : null;
        if (loop != null && loop.edge == offset) {
          writeCheck(splice, site(className, loop), loop, constants, start);
          padUpTo(splice, start + moved(offset + 1) - 1);
        }
        copyJump(splice, offset, splice.written - start);
        if (loop != null && loop.test == offset) {
          writeVariable(splice, Opcode.ILOAD, loop.counter());
          writeCall(splice, site(className, loop), Splice.hook(constants, BEGIN_STRIP));
          padUpTo(splice, start + moved(code.next(offset)));
        }
      }
    }
    splice.copyUpTo(code.start + code.length);
    new CodeTables(code.file, splice, this).copy();
    splice.endAttribute(attribute);
  }

  /** The number that a loop's calls pass, which is negative if it waits by spinning. */
  private int site(String className, Loop loop) {
    int site =
        Sites.of(className, method, loop.isCounted ? Sites.Kind.COUNTED_LOOP : Sites.Kind.LOOP);
    Sites.add(site);
    return loop.spins ? site | 1 << 15 : site;
  }

  private void writeCheck(Splice splice, int site, Loop loop, int constants, int start) {
    int top = loop.top;
    int test = loop.test;
    if (test >= 0) {
      int staysIf = code.opcode(test) == Opcode.IF_ICMPGE ? Opcode.IF_ICMPLT : Opcode.IF_ICMPLE;
      splice.repeat(code.start + top, test - top);
      writeCall(splice, site, Splice.hook(constants, END_OF_STRIP));
      writeBranch(splice, staysIf, start + moved(code.next(test)));
      splice.repeat(code.start + top, test - top);
      writeBranch(splice, code.opcode(test), start + moved(code.target(test, 0)));
    } else if (isSplit(loop)) {
      writeCall(splice, site, Splice.hook(constants, CHECKS_LEFT));
      writeBranch(splice, Opcode.IFGT, start + moved(top));
      writeLook(splice, loop, constants);
    } else {
      writeCall(splice, site, Splice.hook(constants, CHECK));
    }
  }

  private void writeLook(Splice splice, Loop loop, int constants) {
    Accumulator[] carried = loop.accumulators;
    for (Accumulator each : carried) {
      writeVariable(splice, Opcode.ILOAD + each.type(), each.slot());
      writeCall(splice, Splice.hook(constants, COPY + each.type()));
    }
    splice.put8(loop.spins ? Opcode.ICONST_M1 : Opcode.ICONST_0);
    writeCall(splice, Splice.hook(constants, LOOK));
    for (int index = carried.length - 1; index >= 0; index--) {
      writeVariable(splice, Opcode.ISTORE + carried[index].type(), carried[index].slot());
    }
  }

  private static void writeVariable(Splice splice, int opcode, int slot) {
    splice.put8(opcode);
    splice.put8(slot);
  }

  private static void writeCall(Splice splice, int site, int hook) {
    splice.put8(Opcode.SIPUSH);
    splice.put16(site);
    writeCall(splice, hook);
  }

  private static void writeCall(Splice splice, int hook) {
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
