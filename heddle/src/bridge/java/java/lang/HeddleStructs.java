package java.lang;

import java.lang.invoke.MethodHandles;
import jdk.internal.loader.NativeLibrary;
import jdk.internal.loader.RawNativeLibraries;
import jdk.internal.misc.Unsafe;

/**
 * Reads the tables that HotSpot exports for serviceability tools, which say where the fields of its
 * structures lie. Heddle defines this class in {@code java.lang}.
 */
final class HeddleStructs {
  private static final Unsafe UNSAFE = Unsafe.getUnsafe();
  private static final NativeLibrary JVM =
      RawNativeLibraries.newInstance(MethodHandles.lookup()).load(System.mapLibraryName("jvm"));

  private HeddleStructs() {}

  /**
   * The offset of each named field, or the address of a static one, in the first structure that has
   * it and whose name is one of {@code types}.
   *
   * @throws IllegalStateException if there is none
   */
  static long[] fields(String[] types, String... names) {
    long type = symbol("gHotSpotVMStructEntryTypeNameOffset");
    long name = symbol("gHotSpotVMStructEntryFieldNameOffset");
    long address = symbol("gHotSpotVMStructEntryAddressOffset");
    long offset = symbol("gHotSpotVMStructEntryOffsetOffset");
    long stride = symbol("gHotSpotVMStructEntryArrayStride");
    var places = new long[names.length];
    int missing = (1 << names.length) - 1;
    for (long entry = symbol("gHotSpotVMStructs"); missing != 0; entry += stride) {
      require(at(entry + type) != 0, names[Integer.numberOfTrailingZeros(missing)]);
      int index = indexOf(at(entry + type), types) < 0 ? -1 : indexOf(at(entry + name), names);
      if (index >= 0 && (missing & 1 << index) != 0) {
        places[index] = at(entry + address) != 0 ? at(entry + address) : at(entry + offset);
        missing ^= 1 << index;
      }
    }
    return places;
  }

  /** The size of a structure, or an {@link IllegalStateException}. */
  static long sizeOf(String type) {
    long name = symbol("gHotSpotVMTypeEntryTypeNameOffset");
    long stride = symbol("gHotSpotVMTypeEntryArrayStride");
    long entry = symbol("gHotSpotVMTypes");
    for (; !isText(at(entry + name), type); entry += stride) {
      require(at(entry + name) != 0, type);
    }
    return at(entry + symbol("gHotSpotVMTypeEntrySizeOffset"));
  }

  static long at(long address) {
    return UNSAFE.getLong(null, address);
  }

  /** Whether the C string at {@code address}, if there is one, is {@code ascii}. */
  static boolean isText(long address, String ascii) {
    int index = 0;
    while (address != 0
        && index < ascii.length()
        && UNSAFE.getByte(null, address + index) == ascii.charAt(index)) {
      index++;
    }
    return index == ascii.length() && UNSAFE.getByte(null, address + index) == 0;
  }

  private static int indexOf(long address, String[] texts) {
    int index = texts.length - 1;
    while (index >= 0 && !isText(address, texts[index])) {
      index--;
    }
    return index;
  }

  private static long symbol(String name) {
    long address = JVM == null ? 0 : JVM.find(name);
    require(address != 0, name);
    return at(address);
  }

  private static void require(boolean found, String name) {
    if (!found) {
      throw new IllegalStateException("the JVM's tables do not have " + name);
    }
  }
}
