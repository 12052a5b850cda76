package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Await;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

final class ByteQueueTest {
  @Test
  void queuesThatShareThePoolEachKeepTheirOwnBytes() {
    byte[] stream = NetFixture.random(32 << 20);
    var random = new Random(7);
    List<ByteQueue> queues = List.of(new ByteQueue(), new ByteQueue(), new ByteQueue());
    int[] added = {0, 1, 2};
    int[] taken = added.clone();
    for (int step = 0; step < 3000; step++) {
      int which = random.nextInt(queues.size());
      ByteQueue queue = queues.get(which);
      int count = random.nextInt(1 << random.nextInt(20));
      if (random.nextBoolean()) {
        queue.add(ByteBuffer.wrap(stream, added[which], count));
        added[which] += count;
      } else {
        count = Math.min(count, queue.size());
        NetFixture.assertSame(
            queue.take(count), Arrays.copyOfRange(stream, taken[which], taken[which] + count));
        taken[which] += count;
      }
      assertThat(queue.size()).isEqualTo(added[which] - taken[which]);
    }
  }

  @Test
  void aFewBytesKeepNoLargeArrayAndThePoolLetsItGo() throws Exception {
    var queue = new ByteQueue();
    queue.add(ByteBuffer.allocate(4 << 20));
    var large = new WeakReference<>(queue.contents().array());
    queue.discard(queue.size() - 10);
    assertThat(queue.contents().capacity()).isEqualTo(10);
    Await.until(
        "the large array is collected",
        () -> {
          System.gc();
          return large.refersTo(null);
        });
  }
}
