package dev.heddle.agent.harm;

import dev.heddle.testing.Work;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.zip.Deflater;
import org.junit.jupiter.api.Test;

/** Native code cannot be stopped, so it has to lose its processor however many threads run it. */
class NativeComputationIT {
  static final class Program {
    public static void main(String[] arguments) throws Exception {
      // Text of two letters gives zlib so many matches to try that one call takes seconds.
      var random = new SplittableRandom(1);
      ByteBuffer text = ByteBuffer.allocateDirect(4 << 20);
      while (text.hasRemaining()) {
        text.putLong(random.nextLong() & 0x0101_0101_0101_0101L);
      }
      text.flip();
      Heartbeat sleeper = Heartbeat.sleeper();
      Crowd.start(32, unused -> compressForever(text));
      Thread.sleep(2_000);
      Figures.print("longest gap", sleeper.longestGapMillis());
    }

    private static void compressForever(ByteBuffer text) {
      ByteBuffer output = ByteBuffer.allocateDirect(1 << 20);
      while (true) {
        try (var deflater = new Deflater(Deflater.BEST_COMPRESSION)) {
          deflater.setInput(text.duplicate());
          Work.sink = deflater.deflate(output.clear());
        }
      }
    }
  }

  @Test
  void manyLongNativeComputationsDoNotFreezeASleeper() throws Exception {
    Figures.of(Figures.twoProcessors(), Program.class).assertFigure("longest gap").isLessThan(900);
  }
}
