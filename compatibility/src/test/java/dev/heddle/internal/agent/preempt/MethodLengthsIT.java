package dev.heddle.internal.agent.preempt;

import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.agent.bytecode.CheckInserter;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks leave a method short enough for HotSpot to inline it, and to compile it. */
class MethodLengthsIT {
  private static final int LOOP_LENGTH = 11;

  @ParameterizedTest
  @CsvSource({"305, 325", "306, 325", "319, 325", "7980, 8000", "7981, 8000", "7994, 8000"})
  void aMethodNearALimitGetsChecksThatFit(int length, int limit) {
    byte[] checked = CheckInserter.insert(classWithALoop(length));

    assertThat(lengthOfMethod(checked)).isBetween(length + 1, limit);
    assertThat(ClassFile.of().verify(checked)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"320", "325", "8001"})
  void aMethodThatIsCompiledEitherWayKeepsItsChecks(int length) {
    assertThat(new Listing(CheckInserter.insert(classWithALoop(length))).unchecked).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"7995", "8000"})
  void aMethodThatAnyCheckWouldKeepFromTheCompilerGetsNone(int length) {
    assertThat(CheckInserter.insert(classWithALoop(length))).isNull();
  }

  private static byte[] classWithALoop(int length) {
    byte[] bytes =
        ClassFile.of()
            .build(
                ClassDesc.of("Padded"),
                type ->
                    type.withMethodBody(
                        "halve",
                        MethodTypeDesc.of(CD_void, CD_int),
                        ClassFile.ACC_STATIC,
                        code -> writeLoop(code, length - LOOP_LENGTH - 1)));
    assertThat(lengthOfMethod(bytes)).isEqualTo(length);
    return bytes;
  }

  private static void writeLoop(CodeBuilder code, int padding) {
    for (int index = 0; index < padding; index++) {
      code.nop();
    }
    Label top = code.newBoundLabel();
    Label exit = code.newLabel();
    code.iload(0).ifeq(exit).iload(0).iconst_2().idiv().istore(0).goto_(top);
    code.labelBinding(exit).return_();
  }

  private static int lengthOfMethod(byte[] bytes) {
    var method = ClassFile.of().parse(bytes).methods().getFirst();
    return method.findAttribute(Attributes.code()).orElseThrow().codeLength();
  }
}
