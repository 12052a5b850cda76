package dev.heddle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Go;
import dev.heddle.Scheduler;
import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.io.TempDir;

/** The ways of starting the agent, and of failing to. */
class StartIT {
  private static final String HEALTHY = "AGENT on heddle-worker\n";

  @TempDir Path folder;

  /** Waits on a socket, prints from a virtual thread, and returns with one still running. */
  public static class Program {
    public static void main(String[] arguments) throws Exception {
      var task = new FutureTask<>(Program::report);
      Thread.startVirtualThread(task);
      task.get();
      Thread.startVirtualThread(
          () -> {
            while (true) {
              Thread.yield();
            }
          });
    }

    private static Void report() throws IOException {
      try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        listener.setSoTimeout(1);
        listener.accept().close();
      } catch (SocketTimeoutException expected) {
        String carrier = Thread.currentThread().toString().replaceAll(".*@|-\\d+", "");
        System.out.println(Go.mode() + " on " + carrier);
      }
      return null;
    }
  }

  static void assertHealthy(Jvm.Result result) {
    assertThat(result.succeeded().out()).isEqualTo(HEALTHY);
    assertThat(result.err()).isEmpty();
  }

  private Path jar(String name, Map<String, String> attributes) throws IOException {
    var manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    attributes.forEach(manifest.getMainAttributes()::putValue);
    Path jar = folder.resolve(name);
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return jar;
  }

  @Test
  void aHealthyProgramPrintsNothingExtraAndExits() throws Exception {
    assertHealthy(Jvm.agent().run(Program.class));
    assertHealthy(Jvm.agent().with("-javaagent:" + Jvm.JAR).run(Program.class));
    assertHealthy(Jvm.agent().with("-Dheddle.poller=nio", "-Dheddle.required").run(Program.class));
  }

  /** A class that the agent does not define ahead costs start-up twice as much. */
  @Test
  void nearlyAllOfTheAgentsClassesAreDefinedInOnePass() throws Exception {
    Path spaced = Files.copy(Jvm.JAR, folder.resolve("heddle agent.jar"));
    var jvm = new Jvm(List.of(), List.of("-javaagent:" + spaced, "-Xlog:class+load"));
    List<String> loaded =
        Jvm.finish(jvm.command("-version"))
            .succeeded()
            .out()
            .lines()
            .filter(line -> line.contains(" dev.heddle.internal."))
            .toList();
    long searchedFor = loaded.stream().filter(line -> line.contains("agent.jar")).count();
    assertThat(searchedFor)
        .as("classes that the loader searched for, of %s", loaded)
        .isBetween(1L, loaded.size() / 4L);
  }

  /** Its manifest does not let the agent change a class that is already loaded. */
  private ProcessBuilder executableJar(String... flags) throws Exception {
    Path jar =
        jar(
            "program.jar",
            Map.of(
                "Main-Class",
                Program.class.getName(),
                "Class-Path",
                Jvm.JAR.toUri() + " " + Jvm.sourceOf(Program.class).toUri(),
                "Launcher-Agent-Class",
                "dev.heddle.internal.agent.Agent"));
    return new Jvm(List.of(), List.of(flags)).command("-jar", jar.toString());
  }

  @Test
  void anExecutableJarNeedsNoFlag() throws Exception {
    assertHealthy(Jvm.finish(executableJar()));
  }

  @Test
  @EnabledForJreRange(minVersion = 25) // Earlier, no patch is needed.
  void theSchedulerIsPutBackIfItsPatchFails() throws Exception {
    Path earlier = jar("earlier.jar", Map.of("Premain-Class", EarlierAgent.class.getName()));
    Jvm.Result result = Jvm.finish(executableJar("-javaagent:" + earlier + "=classes")).succeeded();
    assertThat(result.out()).startsWith("LIBRARY on ForkJoinPool");
    assertThat(result.err()).hasLineCount(1).contains("Blocker was loaded earlier");
  }

  @Test
  void aProgramInANamedModuleIsPreempted() throws Exception {
    Path descriptor =
        Files.writeString(
            folder.resolve("module-info.java"), "module app { requires dev.heddle; }");
    Path main =
        Files.writeString(
            folder.resolve("Main.java"),
            """
            package app;
            public class Main {
              public static void main(String[] arguments) throws Exception {
                for (int index = 0; index < 100; index++) {
                  dev.heddle.Go.go(() -> { while (true) {} });
                }
                dev.heddle.Go.go(() -> dev.heddle.net.Listener.listen("127.0.0.1:0").close()).join();
                System.out.print(dev.heddle.Go.mode() + " in " + dev.heddle.Go.class.getModule());
              }
            }
            """);
    String classes = folder.resolve("classes").toString();
    String[] compile = {"-p", Jvm.JAR.toString(), "-d", classes, "" + descriptor, "" + main};
    assertThat(ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, compile))
        .isZero();
    var jvm = new Jvm(List.of(), List.of("-javaagent:" + Jvm.JAR, "-p", Jvm.JAR + ":" + classes));
    Jvm.Result result = Jvm.finish(jvm.command("-m", "app/app.Main")).succeeded();
    assertThat(result.out()).isEqualTo("AGENT in module dev.heddle");
    assertThat(result.err()).isEmpty();
  }

  /** An agent that gets to virtual threads, or just to the classes that Heddle patches, first. */
  public static class EarlierAgent {
    public static void premain(String options, Instrumentation unused) throws Exception {
      Class.forName("jdk.internal.misc.Blocker");
      Class.forName("sun.nio.ch.UnixDispatcher");
      if (options.equals("threads")) {
        Thread.startVirtualThread(() -> {}).join();
      }
    }
  }

  @Test
  void aGroupThatCannotApplySaysSoOrStopsTheProgram() throws Exception {
    Path earlier = jar("earlier.jar", Map.of("Premain-Class", EarlierAgent.class.getName()));
    String heddle = "-javaagent:" + Jvm.JAR;
    assertHealthy(
        Jvm.plain().with("-javaagent:" + earlier + "=classes", heddle).run(Program.class));

    Jvm late = Jvm.plain().with("-javaagent:" + earlier + "=threads", heddle);
    Jvm.Result off = late.run(Program.class).succeeded();
    assertThat(off.out()).startsWith("LIBRARY on ForkJoinPool");
    assertThat(off.err()).hasLineCount(1).contains("scheduler patches are off", "before the agent");

    Jvm.Result stopped = late.with("-Dheddle.required=true").run(Program.class);
    assertThat(stopped.exitCode()).isOne();
    assertThat(stopped.out()).isEmpty();
    assertThat(stopped.err()).hasLineCount(1).contains("heddle.required");
  }

  @Test
  void aBadSettingStopsTheProgramWithOneLine() throws Exception {
    Jvm.Result result = Jvm.agent().with("-Dheddle.slice=soon").run(Program.class);
    assertThat(result.exitCode()).isOne();
    assertThat(result.err()).hasLineCount(1).contains("heddle.slice=soon", "10ms");
  }

  public static class Logger {
    public static void main(String[] arguments) throws Exception {
      Thread.startVirtualThread(() -> IntStream.range(0, 5_000).forEach(System.out::println))
          .join();
      System.err.print(Scheduler.global().stats().handOffs());
    }
  }

  @Test
  void printingKeepsTheProcessor() throws Exception {
    Jvm.Result result = Jvm.agent().run(Logger.class).succeeded();
    assertThat(result.out()).hasLineCount(5_000);
    assertThat(Integer.parseInt(result.err())).isLessThan(100);
  }

  public static class PrintProcs {
    public static void main(String[] arguments) throws Exception {
      if (arguments.length > 0) {
        URL[] nested = {Path.of(arguments[0]).toUri().toURL()};
        Thread.currentThread().setContextClassLoader(new URLClassLoader(nested));
      }
      System.out.print(Go.mode() + " " + Scheduler.global().stats().procs());
    }
  }

  @Test
  void theJdksParallelismIsHonoured() throws Exception {
    Jvm jvm = Jvm.agent().with("-Djdk.virtualThreadScheduler.parallelism=7");
    assertThat(jvm.run(PrintProcs.class).succeeded().out()).isEqualTo("AGENT 7");
  }

  @Test
  void aNestedCopyOfAnotherVersionIsAClearError() throws Exception {
    Path copy = Files.copy(Jvm.JAR, folder.resolve("copy.jar"));
    Jvm.agent().run(PrintProcs.class, copy.toString()).succeeded();
    try (var inside = FileSystems.newFileSystem(copy)) {
      Files.writeString(
          inside.getPath("META-INF/maven/dev.heddle/heddle/pom.properties"), "version=0.0.1");
    }
    Jvm.Result result = Jvm.agent().run(PrintProcs.class, copy.toString());
    assertThat(result.exitCode()).isOne();
    assertThat(result.err()).contains("must be the same version", "0.0.1", "copy.jar");
  }
}
