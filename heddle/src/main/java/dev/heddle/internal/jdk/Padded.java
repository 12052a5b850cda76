package dev.heddle.internal.jdk;

/** Keeps a subclass's fields off the cache line of whatever lies before it in the heap. */
@SuppressWarnings("unused")
public abstract class Padded {
  private int gapAfterHeader;
  private long pad1;
  private long pad2;
  private long pad3;
  private long pad4;
  private long pad5;
  private long pad6;
  private long pad7;
}
