package dev.heddle.internal.agent.bytecode;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/**
 * A class file, read where it lies; the layout is in chapter 4 of the JVM specification. A position
 * is an index into {@link #bytes}. A malformed file causes a {@link RuntimeException}.
 */
final class ClassBytes {
  /** The position of the count of constants. */
  static final int POOL = 8;

  /** The name and the length that start every attribute. */
  static final int ATTRIBUTE_HEADER = 6;

  /** The flags, name and type that start a field or a method. */
  static final int MEMBER_HEADER = 6;

  // The kinds of constant that Heddle adds.
  static final int TEXT = 1;
  static final int CLASS = 7;
  static final int METHOD = 10;
  static final int NAME_AND_TYPE = 12;

  final byte[] bytes;

  /** The position after the last constant. */
  final int poolEnd;

  /** The position after each constant's tag. */
  private final int[] constants;

  ClassBytes(byte[] bytes) {
    this.bytes = bytes;
    constants = new int[unsigned16(POOL)];
    int position = POOL + 2;
    for (int index = 1; index < constants.length; index++) {
      int tag = bytes[position++];
      constants[index] = position;
      position +=
          switch (tag) {
            case TEXT -> 2 + unsigned16(position);
            case 7, 8, 16, 19, 20 -> 2;
            case 15 -> 3;
            case 3, 4, 9, 10, 11, 12, 17, 18 -> 4;
            case 5, 6 -> { // A long or a double takes two indexes.
              index++;
              yield 8;
            }
            default -> throw new IllegalArgumentException("unknown kind of constant: " + tag);
          };
    }
    poolEnd = position;
  }

  int unsigned8(int position) {
    return bytes[position] & 0xff;
  }

  int unsigned16(int position) {
    return (bytes[position] & 0xff) << 8 | (bytes[position + 1] & 0xff);
  }

  int signed32(int position) {
    return unsigned16(position) << 16 | unsigned16(position + 2);
  }

  /** The class's name, with dots. */
  String name() {
    return text(constants[unsigned16(poolEnd + 2)]).replace('/', '.');
  }

  /** The text constant whose index stands at {@code position}. */
  String text(int position) {
    int start = constants[unsigned16(position)];
    // Decoding as UTF-8 is quicker, and rejects whatever the JVM's variant of it spells otherwise.
    var text = new String(bytes, start + 2, unsigned16(start), StandardCharsets.UTF_8);
    try {
      return text.indexOf('\uFFFD') < 0
          ? text
          : new DataInputStream(new ByteArrayInputStream(bytes, start, bytes.length)).readUTF();
    } catch (IOException malformed) {
      throw new UncheckedIOException(malformed);
    }
  }

  /** Whether {@link #text} would equal {@code ascii}. */
  boolean isText(int position, String ascii) {
    int start = constants[unsigned16(position)];
    boolean same = unsigned16(start) == ascii.length();
    for (int index = 0; same && index < ascii.length(); index++) {
      same = bytes[start + 2 + index] == ascii.charAt(index);
    }
    return same;
  }

  /** Whether the method reference whose index stands at {@code position} has this name. */
  boolean namesMethod(int position, String ascii) {
    return isText(memberOf(position), ascii);
  }

  /** Where the name and then the type stand of the reference whose index is at {@code position}. */
  int memberOf(int position) {
    return constants[unsigned16(constants[unsigned16(position)] + 2)];
  }

  /** The class, with slashes, of the reference whose index stands at {@code position}. */
  String ownerOf(int position) {
    return text(constants[unsigned16(constants[unsigned16(position)])]);
  }

  /**
   * Whether the name and type at {@code position} spell {@code method}, such as {@code end(Z)V}.
   */
  boolean isMember(int position, String method) {
    int type = method.indexOf('(');
    return isText(position, method.substring(0, type))
        && isText(position + 2, method.substring(type));
  }

  /** The position of each method. */
  int[] methods() {
    int interfaces = poolEnd + 6;
    int fields = interfaces + 2 + 2 * unsigned16(interfaces);
    int position = fields + 2;
    for (int left = unsigned16(fields); left > 0; left--) {
      position = afterMember(position);
    }
    var methods = new int[unsigned16(position)];
    position += 2;
    for (int index = 0; index < methods.length; index++) {
      methods[index] = position;
      position = afterMember(position);
    }
    return methods;
  }

  private int afterMember(int member) {
    int position = member + MEMBER_HEADER + 2;
    for (int left = unsigned16(member + MEMBER_HEADER); left > 0; left--) {
      position = afterAttribute(position);
    }
    return position;
  }

  int afterAttribute(int attribute) {
    return attribute + ATTRIBUTE_HEADER + signed32(attribute + 2);
  }

  /** The position of a method's {@code Code} attribute, or -1. */
  int codeOf(int method) {
    return findAttribute(method + MEMBER_HEADER, "Code", 0);
  }

  /**
   * The first attribute of a name after {@code after}, in the list whose count is at {@code list};
   * or -1.
   */
  int findAttribute(int list, String name, int after) {
    int position = list + 2;
    for (int left = unsigned16(list); left > 0; left--) {
      if (position > after && isText(position, name)) {
        return position;
      }
      position = afterAttribute(position);
    }
    return -1;
  }
}
