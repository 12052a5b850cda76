package dev.heddle.benchmarks.net;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/** Asks the GNU C library, through {@code mallinfo2(3)}, what the whole process has allocated. */
final class Malloc {
  private static final int FIELDS = 10;

  // The places of hblkhd and uordblks among the fields.
  private static final int MAPPED = 4;
  private static final int IN_ARENAS = 7;

  private Malloc() {}

  static long bytesInUse() {
    Linker linker = Linker.nativeLinker();
    var shape =
        FunctionDescriptor.of(
            MemoryLayout.structLayout(MemoryLayout.sequenceLayout(FIELDS, JAVA_LONG)));
    var call = linker.downcallHandle(linker.defaultLookup().find("mallinfo2").orElseThrow(), shape);
    try (Arena arena = Arena.ofConfined()) {
      var fields = (MemorySegment) call.invoke(arena);
      return fields.getAtIndex(JAVA_LONG, MAPPED) + fields.getAtIndex(JAVA_LONG, IN_ARENAS);
    } catch (Throwable failure) {
      throw new IllegalStateException("mallinfo2 failed", failure);
    }
  }
}
