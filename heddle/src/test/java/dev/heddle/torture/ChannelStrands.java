package dev.heddle.torture;

import static dev.heddle.torture.SchedulerStrands.together;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Alarm;
import dev.heddle.Chan;
import dev.heddle.Context;
import dev.heddle.Op;
import dev.heddle.Select;
import dev.heddle.Ticker;
import dev.heddle.WaitGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Channels, select, contexts and timers. */
final class ChannelStrands {
  private static final int VALUES = 400;

  private ChannelStrands() {}

  private static Duration moment(SplittableRandom random) {
    return Duration.ofNanos(random.nextLong(1, 300_000));
  }

  /** Every value arrives once, though its senders and receivers time out and are interrupted. */
  static void transfers(SplittableRandom random) throws Exception {
    List<Chan<Integer>> channels = List.of(Chan.unbuffered(), Chan.buffered(random.nextInt(20)));
    var received = new ConcurrentLinkedQueue<Integer>();
    var next = new AtomicInteger();
    var senders = new WaitGroup();
    var receivers = new WaitGroup();
    var threads = new ArrayList<Thread>();
    for (int index = 0; index < 3; index++) {
      SplittableRandom forSender = random.split();
      SplittableRandom forReceiver = random.split();
      threads.add(senders.go(() -> send(channels, next, forSender)));
      threads.add(receivers.go(() -> receive(channels, received, forReceiver)));
    }
    while (!senders.await(moment(random))) {
      threads.get(random.nextInt(threads.size())).interrupt();
    }
    channels.forEach(Chan::close);
    receivers.await();
    assertThat(received.stream().sorted().toList())
        .isEqualTo(IntStream.range(0, VALUES).boxed().toList());
  }

  private static void send(
      List<Chan<Integer>> channels, AtomicInteger next, SplittableRandom random) {
    for (int value = next.getAndIncrement(); value < VALUES; ) {
      try {
        if (random.nextBoolean()) {
          channels.get(random.nextInt(2)).send(value);
        } else {
          Op timeout = Select.timeout(moment(random));
          if (Select.await(channels.get(0).sending(value), channels.get(1).sending(value), timeout)
              == timeout) {
            continue;
          }
        }
        value = next.getAndIncrement();
      } catch (InterruptedException notSent) {
        // The same value goes again.
      }
    }
  }

  private static void receive(
      List<Chan<Integer>> channels, ConcurrentLinkedQueue<Integer> into, SplittableRandom random) {
    var first = channels.get(0).receiving();
    var second = channels.get(1).receiving();
    while (!channels.stream().allMatch(Chan::isDrained)) {
      try {
        Integer value =
            random.nextBoolean()
                ? channels.get(random.nextInt(2)).receive(moment(random))
                : (Select.await(first, second) == first ? first : second).value();
        if (value != null) {
          into.add(value);
        }
      } catch (InterruptedException | TimeoutException nothingTaken) {
        // The value is still there.
      }
    }
  }

  static void timers(SplittableRandom random) throws Exception {
    together(
        8,
        random,
        own -> {
          Alarm alarm = Alarm.after(moment(own));
          Thread.sleep(moment(own));
          assertThat(alarm.stop()).isTrue();
          assertThat(alarm.tryReceive()).isNull();
          alarm.reset(moment(own));
          assertThat(alarm.receive()).isNotNull();

          Ticker ticker = Ticker.every(moment(own));
          try (Context parent = Context.background().withTimeout(moment(own).multipliedBy(5));
              Context child = parent.child()) {
            Op done = child.done();
            while (Select.await(ticker.receiving(), done) != done) {
              // Ticks until the deadline.
            }
            assertThat(child.cause()).isNotNull().isSameAs(parent.cause());
          } finally {
            ticker.stop();
          }
        });
  }
}
