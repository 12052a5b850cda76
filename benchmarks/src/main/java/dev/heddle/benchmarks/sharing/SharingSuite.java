package dev.heddle.benchmarks.sharing;

import dev.heddle.benchmarks.Contender;
import dev.heddle.benchmarks.MeasuredJar;
import dev.heddle.benchmarks.Report;
import dev.heddle.benchmarks.Report.Figure;
import dev.heddle.benchmarks.Suite;
import dev.heddle.benchmarks.sharing.Census.Count;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Counts, in library mode, each operation's accesses to cache lines that processors share. With
 * {@code -Dbenchmarks.fields=N} it also lists the N fields that add most to each count.
 */
public final class SharingSuite implements Suite {
  private static final List<Integer> PROCS = List.of(2, 8, 64);
  private static final String PROBED = ".*/internal/((sched|poll|timer|os)/|jdk/.*Lock).*\\.class";

  @Override
  public void run(Report report) throws Exception {
    Path jar = Files.createTempFile("heddle-probed", ".jar");
    try {
      writeProbedCopy(jar);
      for (Operation operation : Operation.values()) {
        for (int procs : PROCS) {
          count(report, jar, operation, procs);
        }
      }
    } finally {
      Files.delete(jar);
    }
  }

  private static void count(Report report, Path jar, Operation operation, int procs)
      throws Exception {
    String title = operation.title + ", P = " + procs + ": ";
    if (!report.wants(title)) {
      return;
    }
    String fields = System.getProperty("benchmarks.fields", "0");
    var command =
        new ArrayList<>(
            Contender.library("Heddle", Counting.class, operation.name(), fields)
                .withFlags(
                    "-Dheddle.procs=" + procs,
                    "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                    "-Xmn2g",
                    "-Xbatch")
                .command());
    int classPath = command.indexOf("-cp") + 1;
    command.set(classPath, jar + File.pathSeparator + command.get(classPath));
    List<String[]> windows =
        new Contender("Heddle", command).output().lines().map(line -> line.split(" ", -1)).toList();
    int column = 0;
    for (Count count : Count.values()) {
      int index = column++;
      double[] samples =
          windows.stream().mapToDouble(each -> Double.parseDouble(each[index])).toArray();
      report.cost(title + count.title, List.of(Figure.of("Heddle", samples)));
    }
  }

  /** Copies the measured jar with probes in its internal classes, and adds the known case. */
  private static void writeProbedCopy(Path copy) throws IOException {
    Files.copy(MeasuredJar.path(), copy, StandardCopyOption.REPLACE_EXISTING);
    URL[] measured = {MeasuredJar.path().toUri().toURL()};
    try (var loader = new URLClassLoader(measured, ClassLoader.getPlatformClassLoader());
        var jar = FileSystems.newFileSystem(copy);
        var files = Files.walk(jar.getPath("dev/heddle/internal"))) {
      var probes = new Probes(loader);
      for (Path file : files.filter(each -> each.toString().matches(PROBED)).toList()) {
        Files.write(file, probes.insert(Files.readAllBytes(file)));
      }
      Path knownCase = jar.getPath(KnownCase.class.getName().replace('.', '/') + ".class");
      Files.createDirectories(Objects.requireNonNull(knownCase.getParent()));
      ClassLoader own = KnownCase.class.getClassLoader();
      try (var original = Objects.requireNonNull(own.getResourceAsStream(knownCase.toString()))) {
        Files.write(knownCase, new Probes(own).insert(original.readAllBytes()));
      }
    }
  }
}
