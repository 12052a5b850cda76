package dev.heddle.internal.agent.patch;

import dev.heddle.internal.sched.Worker;
import java.io.PrintStream;
import java.util.function.BooleanSupplier;

/** What the JDK's {@code Blocker} does around a call that may block its thread. */
final class BlockingCalls implements BooleanSupplier, Runnable {
  private static final PrintStream OUT = System.out;
  private static final PrintStream ERR = System.err;

  /**
   * Begins a call, and returns whether the processor was handed off. A write to the console hardly
   * ever blocks, and programs log many lines a second, so it is left to sysmon. Only such a write
   * runs under one of those two monitors.
   */
  @Override
  public boolean getAsBoolean() {
    return !Thread.holdsLock(OUT) && !Thread.holdsLock(ERR) && Worker.beginBlocking();
  }

  /**
   * Ends a call. The caller often holds a lock, as around a log's {@code fsync}, so it goes on
   * without queueing for a processor.
   */
  @Override
  public void run() {
    Worker.endBlocking(false);
  }
}
