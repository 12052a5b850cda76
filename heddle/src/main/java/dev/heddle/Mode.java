package dev.heddle;

/** How much of Heddle the JVM's command line allows. See {@link Go#mode}. */
public enum Mode {
  /** With {@code -javaagent}: every virtual thread runs on Heddle and is preempted. */
  AGENT,

  /**
   * With {@code --add-opens}: goroutines and their children run on Heddle. One that computes past
   * its probation loses its processor instead of being preempted.
   */
  LIBRARY,

  /** With neither: starting a goroutine or opening a socket throws. */
  UNAVAILABLE
}
