package dev.heddle.internal.agent.bytecode;

/**
 * Copies the tables that follow a method's instructions, with each offset moved to where its
 * instruction now stands. Tables that the JVM does not read, such as type annotations, are left
 * out.
 */
final class CodeTables {
  /** Where a change to a method has put its instructions. */
  interface Relocation {
    /** Where a jump to {@code offset} now lands. */
    int moved(int offset);

    /** Where the frame at {@code offset} is needed once more, before the next one; or else -1. */
    default int repeatsFrame(int offset) {
      return -1;
    }
  }

  // Kinds of stack map frame. The two short ones hold their distance from the previous frame.
  private static final int SHORT_DISTANCES = 64;
  private static final int SHORT_WITH_ONE_ON_STACK = 64;
  private static final int SHORT_KINDS = SHORT_WITH_ONE_ON_STACK + SHORT_DISTANCES;
  private static final int ONE_ON_STACK = 247;
  private static final int SAME = 251;
  private static final int FULL = 255;

  // The kinds of type in a frame that have an operand.
  private static final int OBJECT_TYPE = 7;
  private static final int UNINITIALISED_TYPE = 8;

  private final ClassBytes file;
  private final Splice splice;
  private final Relocation relocation;

  CodeTables(ClassBytes file, Splice splice, Relocation relocation) {
    this.file = file;
    this.splice = splice;
    this.relocation = relocation;
  }

  void copy() {
    for (int handlers = splice.copy16(); handlers > 0; handlers--) {
      // An entry has the start and the end of what it covers, its handler, and a type.
      copyOffset();
      copyOffset();
      copyOffset();
      splice.copy(2);
    }
    int countPosition = splice.written;
    int kept = 0;
    for (int left = splice.copy16(); left > 0; left--) {
      kept += copyAttribute() ? 1 : 0;
    }
    splice.set(countPosition, 2, kept);
  }

  private boolean copyAttribute() {
    int attribute = splice.read;
    int position = splice.written;
    splice.copy(ClassBytes.ATTRIBUTE_HEADER);
    if (file.isText(attribute, "StackMapTable")) {
      copyFrames();
    } else if (file.isText(attribute, "LineNumberTable")) {
      for (int lines = splice.copy16(); lines > 0; lines--) {
        splice.put16(relocation.moved(splice.take16()));
        splice.copy(2);
      }
    } else if (file.isText(attribute, "LocalVariableTable")
        || file.isText(attribute, "LocalVariableTypeTable")) {
      for (int variables = splice.copy16(); variables > 0; variables--) {
        int from = splice.take16();
        int length = splice.take16();
        splice.put16(relocation.moved(from));
        splice.put16(relocation.moved(from + length) - relocation.moved(from));
        splice.copy(6);
      }
    } else {
      splice.read = file.afterAttribute(attribute);
      splice.written = position;
      return false;
    }
    if (splice.read != file.afterAttribute(attribute)) {
      throw new IllegalArgumentException("a table's length does not match its entries");
    }
    splice.endAttribute(position);
    return true;
  }

  private void copyOffset() {
    splice.put16(relocation.moved(splice.take16()));
  }

  private void copyFrames() {
    int countPosition = splice.written;
    int count = splice.copy16();
    int offset = -1;
    int newOffset = -1;
    for (int left = count; left > 0; left--) {
      offset = nextFrame(offset);
      int kind = splice.take8();
      boolean isShort = kind < SHORT_KINDS;
      splice.read += isShort ? 0 : 2;
      int longKind = !isShort ? kind : kind < SHORT_WITH_ONE_ON_STACK ? SAME : ONE_ON_STACK;
      int types = splice.read;
      copyFrame(longKind, isShort, relocation.moved(offset) - newOffset - 1);
      newOffset = relocation.moved(offset);
      int again = relocation.repeatsFrame(offset);
      if (again >= 0 && (left == 1 || relocation.moved(nextFrame(offset)) != again)) {
        // Any other kind adds or drops variables, which it must not do twice.
        boolean hasStack = longKind == FULL || longKind == ONE_ON_STACK;
        splice.read = hasStack ? types : splice.read;
        copyFrame(hasStack ? longKind : SAME, false, again - newOffset - 1);
        newOffset = again;
        count++;
      }
    }
    splice.set(countPosition, 2, count);
  }

  /** The offset of the frame that is to be read next, given that of the one before. */
  private int nextFrame(int previous) {
    int kind = file.unsigned8(splice.read);
    return previous
        + 1
        + (kind < SHORT_KINDS ? kind % SHORT_DISTANCES : file.unsigned16(splice.read + 1));
  }

  private void copyFrame(int longKind, boolean wasShort, int distance) {
    if (wasShort && distance >= 0 && distance < SHORT_DISTANCES) {
      splice.put8((longKind == SAME ? 0 : SHORT_WITH_ONE_ON_STACK) + distance);
    } else {
      splice.put8(longKind);
      splice.put16(distance);
    }
    if (longKind == FULL) {
      copyTypes(splice.copy16()); // The types of the variables come before those of the stack.
      copyTypes(splice.copy16());
    } else {
      copyTypes(longKind == ONE_ON_STACK ? 1 : longKind - SAME);
    }
  }

  private void copyTypes(int count) {
    for (int left = count; left > 0; left--) {
      int kind = splice.copy8();
      if (kind == OBJECT_TYPE) {
        splice.copy(2);
      } else if (kind == UNINITIALISED_TYPE) {
        copyOffset();
      }
    }
  }
}
