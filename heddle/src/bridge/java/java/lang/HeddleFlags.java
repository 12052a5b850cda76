package java.lang;

import static java.lang.HeddleStructs.at;

import jdk.internal.misc.Unsafe;

/** Reads and sets HotSpot's flags. The agent defines this class in {@code java.lang}. */
final class HeddleFlags {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();

  /** The bits of a flag's own flags that say who set it. They are zero if nobody did. */
  private static final int ORIGIN = 15;

  /** The turns between two polls that G1 and ZGC choose. */
  private static final int TURNS_A_POLL = 1000;

  // The places of the table of flags and of its length, and of the fields of a flag.
  private final long table;
  private final long count;
  private final long nameOffset;
  private final long valueOffset;
  private final long originOffset;

  private final long flagSize = HeddleStructs.sizeOf("JVMFlag");

  private HeddleFlags() {
    long[] places =
        HeddleStructs.fields(
            new String[] {"JVMFlag"}, "flags", "numFlags", "_name", "_addr", "_flags");
    table = places[0];
    count = places[1];
    nameOffset = places[2];
    valueOffset = places[3];
    originOffset = places[4];
  }

  /** Replaces the name in {@code arguments} with whether that flag is on. */
  static void isOn(Object[] arguments) {
    var flags = new HeddleFlags();
    long flag = flags.find((String) arguments[0]);
    arguments[0] = flag != 0 && UNSAFE.getByte(flags.valueOf(flag)) != 0;
  }

  /**
   * Has the compiler keep a safepoint poll in counted loops, as it does for G1 and ZGC, unless the
   * user has chosen. Without one, such a loop can be neither sampled, armed nor paused.
   */
  static void pollInCountedLoops(Object[] none) {
    var flags = new HeddleFlags();
    long polls = flags.find("UseCountedLoopSafepoints");
    if (!flags.isUnset(polls) || UNSAFE.getByte(flags.valueOf(polls)) != 0) {
      return;
    }
    long turns = flags.find("LoopStripMiningIter");
    long shortTurns = flags.find("LoopStripMiningIterShortLoop");
    if (flags.isUnset(turns) && shortTurns != 0 && !UNSAFE.isBigEndian()) {
      UNSAFE.putIntVolatile(null, flags.valueOf(shortTurns), TURNS_A_POLL / 10);
      UNSAFE.putIntVolatile(null, flags.valueOf(turns), TURNS_A_POLL);
      UNSAFE.putByteVolatile(null, flags.valueOf(polls), (byte) 1);
    }
  }

  private long find(String name) {
    long flag = at(table);
    for (long left = at(count); left > 0; left--, flag += flagSize) {
      if (HeddleStructs.isText(at(flag + nameOffset), name)) {
        return flag;
      }
    }
    return 0;
  }

  private boolean isUnset(long flag) {
    return flag != 0 && (UNSAFE.getInt(flag + originOffset) & ORIGIN) == 0;
  }

  private long valueOf(long flag) {
    return at(flag + valueOffset);
  }
}
