package dev.heddle.diag;

import dev.heddle.internal.diag.tool.CommandLine;

/** The entry point of {@code bin/heddle}'s commands. It exits with 1 on failure and 2 on misuse. */
final class Tool {
  private Tool() {}

  public static void main(String[] arguments) {
    System.exit(CommandLine.execute(arguments));
  }
}
