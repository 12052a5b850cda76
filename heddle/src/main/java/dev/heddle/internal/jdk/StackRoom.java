package dev.heddle.internal.jdk;

/** Turns a stack overflow in the middle of a change into one before it. */
public final class StackRoom {
  private static final int FRAMES = 192;

  private StackRoom() {}

  /** Throws {@link StackOverflowError} now unless a few kilobytes of stack remain. */
  public static void require() {
    descend(FRAMES);
  }

  /** As {@link #require}, for the larger stack that an interpreted native call may need. */
  public static void requireForNativeCall() {
    descend(5 * FRAMES);
  }

  private static void descend(int frames) {
    if (frames > 0) {
      descend(frames - 1);
    }
  }
}
