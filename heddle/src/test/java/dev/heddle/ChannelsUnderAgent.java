package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.AtEachProcessorCount;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Channels where every virtual thread is a goroutine, and callers can be preempted. */
class ChannelsUnderAgent {
  @AtEachProcessorCount
  void nothingIsLostOrDuplicated(int procs) throws Exception {
    try (var crew = Crew.mixed(procs)) {
      Storm.run(crew, 0, procs);
      Storm.run(crew, 16, procs);
    }
  }

  @AtEachProcessorCount
  void aDeadlineStopsGoroutinesThatPollWithoutEverBlocking(int procs) throws Exception {
    Chan<Integer> chan = Chan.buffered(64);
    try (var crew = Crew.ofGoroutines(procs)) {
      Context context =
          crew.call(() -> Context.background().withTimeout(Duration.ofMillis(100)).child()).get();
      for (int poller = 0; poller < 2 * procs; poller++) {
        crew.run(
            () -> {
              Op done = context.done();
              while (Select.poll(done, chan.sending(0), chan.receiving()) != done) {
                assertThat(chan.size()).isBetween(0, 64);
              }
              assertThat(context.cause()).isInstanceOf(TimeoutException.class);
            });
      }
    }
  }
}
