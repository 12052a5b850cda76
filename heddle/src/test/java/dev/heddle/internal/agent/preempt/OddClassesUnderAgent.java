package dev.heddle.internal.agent.preempt;

import static java.lang.constant.ConstantDescs.CD_boolean;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.heddle.Scheduler;
import dev.heddle.Task;
import dev.heddle.testing.Await;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Classes that javac would not write today, in a loader that delegates only to the JDK. */
class OddClassesUnderAgent {
  private static final ClassDesc FLAG = ClassDesc.of(AtomicBoolean.class.getName());

  private static final class Isolated extends ClassLoader {
    Isolated() {
      super(null);
    }

    Method define(byte[] bytes) throws NoSuchMethodException {
      return defineClass("Odd", bytes, 0, bytes.length).getMethod("spin", AtomicBoolean.class);
    }
  }

  private static byte[] classWith(int version, Consumer<CodeBuilder> body) {
    return ClassFile.of()
        .build(
            ClassDesc.of("Odd"),
            builder ->
                builder
                    .withVersion(version, 0)
                    .withMethodBody(
                        "spin",
                        MethodTypeDesc.ofDescriptor("(" + FLAG.descriptorString() + ")V"),
                        ClassFile.ACC_PUBLIC | ClassFile.ACC_STATIC,
                        body));
  }

  private static CodeBuilder readFlag(CodeBuilder code) {
    return code.aload(0).invokevirtual(FLAG, "get", MethodTypeDesc.of(CD_boolean));
  }

  /** A pause would stop it too, but anywhere. */
  private static boolean isParked(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals("awaitProcessor"));
  }

  private static void assertPreempted(byte[] bytes) throws Exception {
    Method spin = new Isolated().define(bytes);
    var stop = new AtomicBoolean();
    try (var scheduler = Scheduler.builder().procs(1).build()) {
      var results =
          List.of(
              new FutureTask<>(() -> spin.invoke(null, stop)),
              new FutureTask<>(() -> spin.invoke(null, stop)));
      List<Thread> threads = results.stream().map(result -> scheduler.go(result::run)).toList();
      try {
        Await.until("one parks", () -> threads.stream().anyMatch(OddClassesUnderAgent::isParked));
      } finally {
        stop.set(true);
      }
      for (FutureTask<Object> result : results) {
        assertThat(result.get()).isNull();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      ints = {ClassFile.JAVA_1_VERSION, ClassFile.JAVA_5_VERSION, ClassFile.JAVA_6_VERSION})
  void anOldClassWithSubroutinesIsPreempted(int version) throws Exception {
    assertPreempted(
        classWith(
            version,
            code -> {
              Label subroutine = code.newLabel();
              Label top = code.newBoundLabel();
              readFlag(code.with(JsrInstruction.of(subroutine))).ifeq(top).return_();
              code.labelBinding(subroutine).astore(1).with(RetInstruction.of(1));
            }));
  }

  @SuppressWarnings("NonFinalStaticField") // A loop that calls nothing can read only a field.
  private static volatile boolean stopped;

  @Test
  void aLoopThatCallsNothingIsPreempted() throws Exception {
    Task spin =
        () -> {
          for (long odd = 1; odd != 0 && !stopped; odd = odd * 31 | 1) {
            // An odd number is never zero.
          }
        };
    try (var scheduler = Scheduler.builder().procs(1).build()) {
      List<Thread> threads = List.of(scheduler.go(spin), scheduler.go(spin));
      Await.until("one parks", () -> threads.stream().anyMatch(OddClassesUnderAgent::isParked));
    } finally {
      stopped = true;
    }
  }

  @Test
  void aLoopClosedByASwitchIsPreempted() throws Exception {
    assertPreempted(
        classWith(
            ClassFile.JAVA_25_VERSION,
            code -> {
              Label out = code.newLabel();
              Label top = code.newBoundLabel();
              readFlag(code).lookupswitch(out, List.of(SwitchCase.of(0, top)));
              code.labelBinding(out).return_();
            }));
  }

  @Test
  void wideInstructionsAndASwitchWithNoCaseSurvive() throws Exception {
    assertPreempted(
        classWith(
            ClassFile.JAVA_25_VERSION,
            code -> {
              Label onward = code.newLabel();
              Label out = code.newLabel();
              Label top = code.iconst_0().istore(300).newBoundLabel();
              code.iinc(300, 1_000).iload(300).lookupswitch(onward, List.of());
              readFlag(code.labelBinding(onward)).ifne(out).goto_w(top);
              code.labelBinding(out).return_();
            }));
  }

  @ParameterizedTest
  @ValueSource(ints = {7_990, 32_758, 32_760, 65_520})
  void aMethodAtALimitOfSizeStillRuns(int padding) throws Exception {
    byte[] bytes =
        classWith(
            ClassFile.JAVA_25_VERSION,
            code -> {
              for (int index = 0; index < padding; index++) {
                code.nop();
              }
              Label top = code.newBoundLabel();
              readFlag(code).ifeq(top).return_();
            });
    int changed = CheckTransformer.CHANGED.get();
    assertThat(new Isolated().define(bytes).invoke(null, new AtomicBoolean(true))).isNull();
    assertThat(CheckTransformer.CHANGED).hasValue(changed);
  }

  @Test
  void anUnreadableClassIsCountedAndLeftToTheJvm() {
    int failed = CheckTransformer.FAILED.get();
    assertThatExceptionOfType(ClassFormatError.class)
        .isThrownBy(() -> new Isolated().define(new byte[] {-1, -1, -1, -1}));
    assertThat(CheckTransformer.FAILED).hasValue(failed + 1);
  }
}
