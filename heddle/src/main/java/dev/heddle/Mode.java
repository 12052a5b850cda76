package dev.heddle;

/** How much of Heddle the JVM's command line allows. See {@link Go#mode}. */
public enum Mode {
  /** With {@code -javaagent}: every virtual thread runs on Heddle and is preempted. */
  AGENT,

  /**
   * With {@code --add-opens}: goroutines and their children run on Heddle. One that computes for
   * long is not stopped: it goes on in its own OS thread, and others get its processor.
   */
  LIBRARY,

  /** With neither: starting a goroutine or opening a socket throws. */
  UNAVAILABLE
}
