package dev.heddle.diag.planted;

import dev.heddle.Chan;
import dev.heddle.testing.Native;
import java.util.function.BooleanSupplier;

/** Guilty methods, in a package that a dump takes for the program's own. */
public final class Faults {
  /** Quotes, a line break, terminal escapes, a change of direction and half a character. */
  public static final String HOSTILE_NAME = "a\"b\\c\nd\u001b[2J\u009b31m\u202e\ud800 é😀";

  private Faults() {}

  public static void spin(BooleanSupplier stop) {
    while (!stop.getAsBoolean()) {
      Thread.onSpinWait();
    }
  }

  public static void blockNatively(BooleanSupplier stop) {
    while (!stop.getAsBoolean()) {
      Native.sleepMicros(300_000);
    }
  }

  /** Two of these, with the channels swapped, wait for each other. */
  public static void receiveThenSend(Chan<String> in, Chan<String> out)
      throws InterruptedException {
    String value = in.receive();
    if (value != null) {
      out.send(value);
    }
  }

  public static void sendToNobody() throws InterruptedException {
    Chan.unbuffered().send("result");
  }
}
