package dev.heddle.benchmarks.agent;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.EmptyAgent;
import dev.heddle.benchmarks.MeasuredJar;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** What the agent gains an unchanged program, and what it costs. */
public final class AgentSuite implements Suite {
  private static final TimeValue ITERATION = TimeValue.milliseconds(200);

  private enum Setting {
    PLATFORM("on a platform thread"),
    VIRTUAL("on a virtual thread"),
    ARMED("with checks armed");

    final String title;

    Setting(String title) {
      this.title = title;
    }
  }

  @Override
  public void run(Report report) throws Exception {
    startUp(report, "Start-up of a small program, ms", Hello.class);
    startUp(report, "Start-up of Helidon, ms", HelidonServer.class);
    for (Setting setting : Setting.values()) {
      for (Kernel kernel : Kernel.values()) {
        compute(report, setting, kernel);
      }
    }
  }

  private static void startUp(Report report, String title, Class<?> main) throws Exception {
    report.compare(
        title,
        7,
        AgentSuite::runMillis,
        Contender.agent("Heddle", main),
        Contender.jdk("JDK", main));
  }

  private static double runMillis(Contender program) throws IOException, InterruptedException {
    long start = System.nanoTime();
    program.output();
    return (System.nanoTime() - start) / 1e6;
  }

  private static void compute(Report report, Setting setting, Kernel kernel) throws Exception {
    String name = kernel.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    String title = "Compute " + setting.title + ": " + name + ", µs";
    if (!report.wants(title)) {
      return;
    }
    boolean armed = setting == Setting.ARMED;
    var figures = new ArrayList<Figure>();
    figures.add(time("Heddle", kernel, setting, "-javaagent:" + MeasuredJar.path()));
    figures.add(time("JDK", kernel, armed ? Setting.VIRTUAL : setting));
    if (kernel == Kernel.HASH_MAP && !armed) { // It is slower under any agent.
      figures.add(time("an empty agent", kernel, setting, EmptyAgent.flag()));
    }
    report.cost(title, figures);
  }

  /** JMH's mean over several JVMs, since the JIT's choices vary, with its 99.9% interval. */
  private static Figure time(String contender, Kernel kernel, Setting setting, String... agent)
      throws RunnerException {
    Options options =
        new OptionsBuilder()
            .include(Compute.class.getName())
            .param("kernel", kernel.name())
            .param("armed", Boolean.toString(setting == Setting.ARMED))
            .jvmArgs(agent)
            .jvmArgsAppend(
                "-XX:+UseG1GC",
                "-Dsun.misc.unsafe.memory.access=allow",
                "-Djmh.executor=" + (setting == Setting.PLATFORM ? "PLATFORM" : "VIRTUAL"))
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.MICROSECONDS)
            .forks(Integer.getInteger("benchmarks.forks", 2))
            .warmupIterations(kernel == Kernel.JACKSON ? 25 : 4)
            .warmupTime(ITERATION)
            .measurementIterations(5)
            .measurementTime(ITERATION)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    Result<?> result = new Runner(options).runSingle().getPrimaryResult();
    double[] interval = result.getScoreConfidence();
    return new Figure(contender, result.getScore(), Math.max(interval[0], 0), interval[1]);
  }
}
