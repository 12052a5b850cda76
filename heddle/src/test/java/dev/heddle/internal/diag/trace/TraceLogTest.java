package dev.heddle.internal.diag.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.sched.Worker;
import dev.heddle.internal.sched.observe.EventSink;
import dev.heddle.testing.Harness;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TraceLogTest {
  @Test
  void aLogThatFindsNoRoomCountsWhatItDrops() throws Exception {
    try (var harness = new Harness(1)) {
      harness.run(
          () -> {
            var worker = (Worker) JdkThreads.carrier();
            var log = new TraceLog(null, worker, new AtomicInteger(1));
            for (int count = 0; count < TraceLog.PIECE + 7; count++) {
              log.mark(EventSink.Mark.POLL);
            }
            assertThat(log.drain().dropped()).isEqualTo(7);
          });
    }
  }
}
