package dev.heddle.internal.agent.bytecode;

/** The instructions that Heddle reads or writes, from chapter 6 of the JVM specification. */
final class Opcode {
  static final int NOP = 0x00;
  static final int ICONST_M1 = 0x02;
  static final int ICONST_0 = 0x03;
  static final int SIPUSH = 0x11;
  static final int ILOAD = 0x15;
  static final int ILOAD_0 = 0x1a;
  static final int ALOAD_0 = 0x2a;
  static final int IALOAD = 0x2e;
  static final int SALOAD = 0x35;
  static final int IASTORE = 0x4f;
  static final int SASTORE = 0x56;
  static final int POP = 0x57;
  static final int IINC = 0x84;
  static final int IFEQ = 0x99;
  static final int GOTO = 0xa7;
  static final int JSR = 0xa8;
  static final int TABLESWITCH = 0xaa;
  static final int LOOKUPSWITCH = 0xab;
  static final int IRETURN = 0xac;
  static final int INVOKEVIRTUAL = 0xb6;
  static final int INVOKESTATIC = 0xb8;
  static final int INVOKEDYNAMIC = 0xba;
  static final int WIDE = 0xc4;
  static final int IFNULL = 0xc6;
  static final int JSR_W = 0xc9;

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

  static boolean usesArray(int opcode) {
    return (opcode >= IALOAD && opcode <= SALOAD) || (opcode >= IASTORE && opcode <= SASTORE);
  }

  static boolean isCall(int opcode) {
    return opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
  }
}
