package dev.heddle.internal.agent.bytecode;

/** The instructions that Heddle reads or writes, from chapter 6 of the JVM specification. */
final class Opcode {
  static final int NOP = 0x00;
  static final int ICONST_M1 = 0x02;
  static final int ICONST_0 = 0x03;
  static final int ICONST_5 = 0x08;
  static final int BIPUSH = 0x10;
  static final int SIPUSH = 0x11;
  static final int LDC = 0x12;
  static final int LDC_W = 0x13;
  static final int ILOAD = 0x15;
  static final int ALOAD = 0x19;
  static final int ILOAD_0 = 0x1a;
  static final int ALOAD_0 = 0x2a;
  static final int ASTORE = 0x3a;
  static final int ASTORE_0 = 0x4b;
  static final int POP = 0x57;
  static final int IADD = 0x60;
  static final int ISUB = 0x64;
  static final int IINC = 0x84;
  static final int IFEQ = 0x99;
  static final int IF_ICMPLT = 0xa1;
  static final int IF_ICMPGE = 0xa2;
  static final int IF_ICMPGT = 0xa3;
  static final int IF_ICMPLE = 0xa4;
  static final int GOTO = 0xa7;
  static final int JSR = 0xa8;
  static final int TABLESWITCH = 0xaa;
  static final int LOOKUPSWITCH = 0xab;
  static final int IRETURN = 0xac;
  static final int GETSTATIC = 0xb2;
  static final int PUTSTATIC = 0xb3;
  static final int GETFIELD = 0xb4;
  static final int PUTFIELD = 0xb5;
  static final int INVOKEVIRTUAL = 0xb6;
  static final int INVOKESTATIC = 0xb8;
  static final int INVOKEDYNAMIC = 0xba;
  static final int ARRAYLENGTH = 0xbe;
  static final int WIDE = 0xc4;
  static final int IFNULL = 0xc6;
  static final int JSR_W = 0xc9;

  /** The effect of an instruction that may do more than read. */
  static final int IMPURE = Integer.MIN_VALUE;

  /** The length of each instruction, sixteen to a line. It is 0 where the operands decide. */
  private static final String LENGTHS =
      "1111111111111111"
          + "2323322222111111"
          + "1111111111111111"
          + "1111112222211111"
          + "1111111111111111"
          + "1111111111111111"
          + "1111111111111111"
          + "1111111111111111"
          + "1111311111111111"
          + "1111111113333333"
          + "3333333332001111"
          + "1133333335532311"
          + "3311043355";

  private static final char[] DIGITS = LENGTHS.toCharArray();

  private Opcode() {}

  /** The length of an instruction, or 0 for a switch and for {@link #WIDE}. */
  static int length(int opcode) {
    return DIGITS[opcode] - '0';
  }

  /** Whether an instruction has one jump: a branch, or the call of a subroutine. */
  static boolean jumpsOnce(int opcode) {
    return (opcode >= IFEQ && opcode <= JSR) || (opcode >= IFNULL && opcode <= JSR_W);
  }

  static boolean isSwitch(int opcode) {
    return opcode == TABLESWITCH || opcode == LOOKUPSWITCH;
  }

  /** How many values an instruction that is usual in the limit of a loop adds to the stack. */
  static int effectOnStack(int opcode) {
    boolean loadsEarlyVariable = (opcode - ILOAD_0) >>> 2 == 0 || (opcode - ALOAD_0) >>> 2 == 0;
    return switch (opcode) {
      case BIPUSH, SIPUSH, LDC, LDC_W, ILOAD, ALOAD, GETSTATIC -> 1;
      case GETFIELD, ARRAYLENGTH -> 0;
      case IADD, ISUB -> -1;
      default -> loadsEarlyVariable || (opcode >= ICONST_M1 && opcode <= ICONST_5) ? 1 : IMPURE;
    };
  }

  /** Whether an instruction may put a reference in a variable or a field. */
  static boolean mayStoreReference(int opcode) {
    return switch (opcode) {
      case ASTORE, PUTSTATIC, PUTFIELD, WIDE -> true;
      default -> (opcode - ASTORE_0) >>> 2 == 0;
    };
  }

  static boolean isCall(int opcode) {
    return opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
  }
}
