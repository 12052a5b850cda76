package dev.heddle.benchmarks;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;

/** The build of Heddle under measurement: this tree's, unless {@code benchmarks.jar} names one. */
public final class MeasuredJar {
  private MeasuredJar() {}

  /** Where the jar is. */
  public static Path path() {
    Path jar = Path.of(System.getProperty("benchmarks.jar", "heddle/target/heddle.jar"));
    if (!Files.isRegularFile(jar)) {
      throw new IllegalArgumentException("there is no jar at " + jar);
    }
    return jar;
  }

  /**
   * Puts the jar first on the class path of the programs started from now on. An agent's classes
   * come from the class path too, whichever jar its flag names.
   */
  static void putFirst() {
    String others = System.getProperty("java.class.path");
    System.setProperty("java.class.path", path() + File.pathSeparator + others);
  }
}
