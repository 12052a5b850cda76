package dev.heddle.internal.jdk;

/** Keeps a subclass's fields, which many threads read, off the line that lockers fight over. */
@SuppressWarnings("unused")
public abstract class PaddedSpinLock extends SpinLock {
  // The JVM would put a subclass's small fields in any gap that these left.
  private byte gap1;
  private short gap2;
  private int gap3;
  private long pad1;
  private long pad2;
  private long pad3;
  private long pad4;
  private long pad5;
  private long pad6;
  private long pad7;
}
