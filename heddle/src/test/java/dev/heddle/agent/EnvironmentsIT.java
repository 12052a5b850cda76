package dev.heddle.agent;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.Scheduler;
import dev.heddle.diag.Diagnostics;
import dev.heddle.internal.jdk.ThreadUsage;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.jar.JarFile;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The agent works in unusual JVMs, or leaves them as they were. */
class EnvironmentsIT {
  @TempDir Path folder;

  @Test
  void anyJvmCanLoadTheEntryPoint() throws Exception {
    try (var jar = new JarFile(Jvm.JAR.toFile())) {
      for (String name : List.of("agent/Agent", "os/Warnings")) {
        byte[] header =
            jar.getInputStream(jar.getEntry("dev/heddle/internal/" + name + ".class"))
                .readNBytes(8);
        assertThat(header[7])
            .as("the version of %s, which is 52 for Java 8", name)
            .isEqualTo((byte) 52);
      }
    }
  }

  @Test
  void aFailedProofLeavesTheJdkInCharge() throws Exception {
    Jvm jvm = Jvm.agent().with("-XX:+UnlockExperimentalVMOptions", "-XX:-VMContinuations");
    Jvm.Result result = jvm.run(StartIT.Program.class).succeeded();
    assertThat(result.out()).startsWith("LIBRARY on ");
    assertThat(result.err())
        .hasLineCount(1)
        .contains("scheduler patches are off", "cannot be given a scheduler");
  }

  @Test
  @EnabledForJreRange(maxVersion = 21)
  void soDoesASecurityManager() throws Exception {
    Jvm.Result result = Jvm.finish(Jvm.agent().with("-Djava.security.manager").command("-version"));
    assertThat(result.succeeded().err()).containsOnlyOnce("heddle: ");
    result = Jvm.agent().with("-Djava.security.manager=allow").run(StartIT.Program.class);
    assertThat(result.succeeded().out()).startsWith("UNAVAILABLE on ForkJoinPool");
    assertThat(result.err()).hasLineCount(1).contains("java.security.manager");
  }

  @Test
  void requestsThatWaitInsideMonitorsFinish() throws Exception {
    Jvm.Result result = Jvm.finish(Jvm.agent().command("../examples/Pinning.java"));
    assertThat(result.succeeded().out()).contains("requests finished");
  }

  /**
   * Has a spinner and a blocked thread give way to a third, and prints what can be seen of them.
   */
  static final class Bare {
    public static void main(String[] arguments) throws Exception {
      var begun = new CountDownLatch(2);
      Thread.startVirtualThread(
          () -> {
            Native.sleepMicros(1);
            begun.countDown();
            Native.sleepMicros(Integer.MAX_VALUE);
          });
      Thread.startVirtualThread(
          () -> {
            begun.countDown();
            while (true) {
              Thread.onSpinWait();
            }
          });
      begun.await();
      while (Scheduler.global().stats().preemptions() == 0) {
        Thread.startVirtualThread(() -> {}).join();
        Thread.sleep(1);
      }
      while (!Diagnostics.dump().contains("native call")) {
        Thread.sleep(1);
      }
      long before = ThreadUsage.allocatedBytes(Thread.currentThread());
      var megabytes = new byte[8][1 << 20];
      long allocated = ThreadUsage.allocatedBytes(Thread.currentThread()) - before;
      System.out.print(allocated / (megabytes.length << 20));
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void twoModulesOfTheJdkAreEnough() throws Exception {
    Jvm jvm = Jvm.agent().with("--limit-modules=java.base,java.instrument", "-Dheddle.procs=1");
    StartIT.assertHealthy(jvm.run(StartIT.Program.class));
    Jvm.Result result = jvm.run(Bare.class).succeeded();
    assertThat(result.out()).isEqualTo("1");
    assertThat(result.err()).isEmpty();
  }

  /** Asks for an impossible parallelism, confines itself to one core, and waits for the effect. */
  static final class Confined {
    public static void main(String[] arguments) throws Exception {
      for (int refused : new int[] {0, 40_000}) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> VirtualThreads.SCHEDULER.setParallelism(refused));
      }
      assertThat(VirtualThreads.SCHEDULER.getParallelism()).isGreaterThan(1);
      String core =
          Files.readString(Path.of("/proc/self/status"))
              .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
      String self = Long.toString(ProcessHandle.current().pid());
      var confine = new ProcessBuilder("taskset", "-a", "-p", "-c", core, self);
      while (VirtualThreads.SCHEDULER.getParallelism() > 1) {
        confine.start().waitFor(); // It stops short if a thread ends meanwhile, so it is repeated.
        Thread.startVirtualThread(() -> Native.sleepMicros(100_000)).join();
      }
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theProcessorsFollowTheCpuLimitAfterARefusedResize() throws Exception {
    assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "there must be a core to lose");
    Jvm.agent().run(Confined.class).succeeded();
  }

  @Test
  void aClassDataArchiveServes() throws Exception {
    String jar = folder.resolve("program.jar").toString();
    String[] pack = {"cf", jar, "-C", Jvm.sourceOf(Bare.class).toString(), "dev/heddle/agent"};
    assertThat(ToolProvider.findFirst("jar").orElseThrow().run(System.out, System.err, pack))
        .isZero();
    Path archive = folder.resolve("program.jsa");
    Jvm jvm =
        Jvm.plain()
            .with(
                "-cp",
                jar + ":" + Jvm.JAR,
                "-Xlog:cds=off"); // From JDK 25 on, the JVM logs that an agent adds a module.
    jvm.with("-XX:ArchiveClassesAtExit=" + archive).run(StartIT.Program.class).succeeded();
    StartIT.assertHealthy(
        jvm.with("-javaagent:" + Jvm.JAR, "-XX:SharedArchiveFile=" + archive, "-Xshare:on")
            .run(StartIT.Program.class));
  }

  /** A filter binds the thread that installs it, and the processes which that thread starts. */
  private static void killOnEpollPwait2() throws Throwable {
    Linker linker = Linker.nativeLinker();
    MethodHandle prctl =
        linker.downcallHandle(
            linker.defaultLookup().find("prctl").orElseThrow(),
            FunctionDescriptor.of(
                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    // Load the call's number; unless it is 441, skip one; kill the process; allow.
    long[] filter = {
      0x20, 441L << 32 | 1 << 24 | 0x15, 0x8000_0000L << 32 | 6, 0x7fff_0000L << 32 | 6
    };
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment memory = arena.allocate(48, Long.BYTES);
      memory.copyFrom(MemorySegment.ofArray(filter));
      memory.set(JAVA_LONG, 32, filter.length);
      memory.set(JAVA_LONG, 40, memory.address());
      long noNewPrivileges = 38;
      long setSeccomp = 22;
      assertThat((int) (long) prctl.invokeExact(noNewPrivileges, 1L, 0L, 0L, 0L)).isZero();
      assertThat((int) (long) prctl.invokeExact(setSeccomp, 2L, memory.address() + 32, 0L, 0L))
          .isZero();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFilterThatKillsOnANewSystemCallIsNotProvoked() throws Exception {
    var filtered =
        new FutureTask<>(
            () -> {
              try {
                killOnEpollPwait2();
              } catch (Throwable refused) {
                throw new AssertionError(refused);
              }
              return Jvm.agent().run(StartIT.Program.class);
            });
    Thread.ofPlatform().start(filtered);
    StartIT.assertHealthy(filtered.get());
  }
}
