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
  static final int DLOAD = 0x18;
  static final int ALOAD = 0x19;
  static final int ILOAD_0 = 0x1a;
  static final int ALOAD_0 = 0x2a;
  static final int ISTORE = 0x36;
  static final int LSTORE = 0x37;
  static final int ASTORE = 0x3a;
  static final int ISTORE_0 = 0x3b;
  static final int POP = 0x57;
  static final int IADD = 0x60;
  static final int ISUB = 0x64;
  static final int LSUB = 0x65;
  static final int IINC = 0x84;
  private static final int IFEQ = 0x99;
  static final int IFGT = 0x9d;
  static final int IF_ICMPLT = 0xa1;
  static final int IF_ICMPGE = 0xa2;
  static final int IF_ICMPGT = 0xa3;
  static final int IF_ICMPLE = 0xa4;
  static final int GOTO = 0xa7;
  static final int JSR = 0xa8;
  static final int TABLESWITCH = 0xaa;
  static final int LOOKUPSWITCH = 0xab;
  static final int IRETURN = 0xac;
  static final int RETURN = 0xb1;
  static final int GETSTATIC = 0xb2;
  static final int PUTSTATIC = 0xb3;
  static final int GETFIELD = 0xb4;
  static final int PUTFIELD = 0xb5;
  static final int INVOKEVIRTUAL = 0xb6;
  static final int INVOKESTATIC = 0xb8;
  static final int INVOKEDYNAMIC = 0xba;
  static final int ARRAYLENGTH = 0xbe;
  static final int ATHROW = 0xbf;
  static final int WIDE = 0xc4;
  static final int IFNULL = 0xc6;
  static final int GOTO_W = 0xc8;
  static final int JSR_W = 0xc9;

  /** The effect of an instruction that may do more than read. */
  static final int IMPURE = Integer.MIN_VALUE;

  /** Each of five types has an instruction for each of the first four variables. */
  private static final int SHORT_FORMS = 20;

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

  /** Whether the next instruction may follow directly, with the variables that this one leaves. */
  static boolean fallsThrough(int opcode) {
    return (opcode < GOTO || opcode > RETURN) && opcode != ATHROW && opcode < GOTO_W;
  }

  /**
   * The instruction itself, or if it loads or stores one of the first four variables, the form that
   * names its variable in an operand.
   */
  static int withOperand(int opcode) {
    if (opcode >= ILOAD_0 && opcode < ILOAD_0 + SHORT_FORMS) {
      return ILOAD + (opcode - ILOAD_0) / 4;
    }
    return opcode >= ISTORE_0 && opcode < ISTORE_0 + SHORT_FORMS
        ? ISTORE + (opcode - ISTORE_0) / 4
        : opcode;
  }

  /** How many values an instruction that is usual in the limit of a loop adds to the stack. */
  static int effectOnStack(int opcode) {
    return switch (withOperand(opcode)) {
      case BIPUSH, SIPUSH, LDC, LDC_W, ILOAD, ALOAD, GETSTATIC -> 1;
      case GETFIELD, ARRAYLENGTH -> 0;
      case IADD, ISUB -> -1;
      default -> opcode >= ICONST_M1 && opcode <= ICONST_5 ? 1 : IMPURE;
    };
  }

  /** Whether an instruction may put a reference in a variable or a field. */
  static boolean mayStoreReference(int opcode) {
    return withOperand(opcode) == ASTORE
        || opcode == PUTSTATIC
        || opcode == PUTFIELD
        || opcode == WIDE;
  }

  static boolean isCall(int opcode) {
    return opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
  }
}
