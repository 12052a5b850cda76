package dev.heddle.agent.harm;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** A pinned park uses its carrier's permit, on which the scheduler must leave nothing behind. */
class PinnedParkIT {
  static final class Program {
    private static final AtomicInteger EARLY = new AtomicInteger();
    private static volatile boolean parking;
    private static volatile boolean released;

    static void parkUnderANativeFrame() {
      parking = true;
      LockSupport.park();
      if (!released) {
        EARLY.incrementAndGet();
      }
    }

    public static void main(String[] arguments) throws Exception {
      Linker linker = Linker.nativeLinker();
      FunctionDescriptor signature = FunctionDescriptor.ofVoid();
      MethodHandle target =
          MethodHandles.lookup()
              .findStatic(Program.class, "parkUnderANativeFrame", signature.toMethodType());
      MethodHandle throughNativeCode =
          linker.downcallHandle(linker.upcallStub(target, signature, Arena.global()), signature);
      for (int round = 0; round < 400; round++) {
        parking = false;
        released = false;
        Thread thread = Thread.startVirtualThread(() -> invoke(throughNativeCode));
        do {
          Thread.sleep(3);
        } while (!parking);
        released = true;
        LockSupport.unpark(thread);
        thread.join();
      }
      Figures.print("early returns", EARLY.get());
    }

    private static void invoke(MethodHandle handle) {
      try {
        handle.invokeExact();
      } catch (Throwable failure) {
        throw new AssertionError(failure);
      }
    }
  }

  @Test
  void aPinnedParkReturnsOnlyWhenUnparked() throws Exception {
    Figures.of(Figures.twoProcessors(), Program.class).assertFigure("early returns").isZero();
  }
}
