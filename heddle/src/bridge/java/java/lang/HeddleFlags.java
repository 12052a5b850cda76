package java.lang;

import java.lang.invoke.MethodHandles;
import java.util.HashMap;
import java.util.Map;
import jdk.internal.loader.NativeLibrary;
import jdk.internal.loader.RawNativeLibraries;
import jdk.internal.misc.Unsafe;

/**
 * Reaches HotSpot's flags through the tables that it exports for serviceability tools, which say
 * where every field lies. The agent defines this class in {@code java.lang}.
 */
final class HeddleFlags {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();

  /** The bits of a flag's own flags that say who set it. They are zero if nobody did. */
  private static final int ORIGIN = 15;

  /** The turns between two polls that G1 and ZGC choose. */
  private static final int TURNS_A_POLL = 1000;

  private final NativeLibrary jvm =
      RawNativeLibraries.newInstance(MethodHandles.lookup()).load(System.mapLibraryName("jvm"));

  /** The offset of each field of {@code JVMFlag}, or the address of a static one. */
  private final Map<String, Long> fields = new HashMap<>();

  private long flagSize;

  private HeddleFlags() {
    if (jvm == null || jvm.find("gHotSpotVMStructs") == 0) {
      return;
    }
    long typeName = symbol("gHotSpotVMStructEntryTypeNameOffset");
    long stride = symbol("gHotSpotVMStructEntryArrayStride");
    for (long entry = symbol("gHotSpotVMStructs"); at(entry + typeName) != 0; entry += stride) {
      if (isText(at(entry + typeName), "JVMFlag")) {
        long name = at(entry + symbol("gHotSpotVMStructEntryFieldNameOffset"));
        long address = at(entry + symbol("gHotSpotVMStructEntryAddressOffset"));
        long offset = at(entry + symbol("gHotSpotVMStructEntryOffsetOffset"));
        for (String field : new String[] {"flags", "numFlags", "_name", "_addr", "_flags"}) {
          if (isText(name, field)) {
            fields.put(field, address != 0 ? address : offset);
          }
        }
      }
    }
    typeName = symbol("gHotSpotVMTypeEntryTypeNameOffset");
    stride = symbol("gHotSpotVMTypeEntryArrayStride");
    for (long entry = symbol("gHotSpotVMTypes"); at(entry + typeName) != 0; entry += stride) {
      if (isText(at(entry + typeName), "JVMFlag") && fields.size() == 5) {
        flagSize = at(entry + symbol("gHotSpotVMTypeEntrySizeOffset"));
      }
    }
  }

  /** Replaces the name in {@code parts} with whether that flag is known to be on. */
  static void isOn(Object[] parts) {
    var flags = new HeddleFlags();
    long flag = flags.find((String) parts[0]);
    parts[0] = flag != 0 && UNSAFE.getByte(flags.valueOf(flag)) != 0;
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
    if (flagSize == 0) {
      return 0;
    }
    long flag = at(fields.get("flags"));
    long nameOffset = fields.get("_name");
    for (long left = at(fields.get("numFlags")); left > 0; left--, flag += flagSize) {
      if (isText(at(flag + nameOffset), name)) {
        return flag;
      }
    }
    return 0;
  }

  private boolean isUnset(long flag) {
    return flag != 0 && (UNSAFE.getInt(flag + fields.get("_flags")) & ORIGIN) == 0;
  }

  private long valueOf(long flag) {
    return at(flag + fields.get("_addr"));
  }

  private long symbol(String name) {
    return at(jvm.find(name));
  }

  private static long at(long address) {
    return UNSAFE.getLong(address);
  }

  private static boolean isText(long address, String ascii) {
    int index = 0;
    while (address != 0
        && index < ascii.length()
        && UNSAFE.getByte(address + index) == ascii.charAt(index)) {
      index++;
    }
    return index == ascii.length() && UNSAFE.getByte(address + index) == 0;
  }
}
