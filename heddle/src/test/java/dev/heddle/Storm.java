package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Crew.Member;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends and receives in every way at once, while interrupts, timeouts and cancellations strike at
 * random. Each send that returned must be received once, and each that threw, never.
 */
final class Storm {
  private static final int SENDERS = 5;
  private static final int RECEIVERS = 5;
  private static final int EACH = 1500;

  private final List<Chan<Integer>> chans;
  private final boolean[] sent = new boolean[SENDERS * EACH];
  private final AtomicIntegerArray received = new AtomicIntegerArray(SENDERS * EACH);

  private Storm(int capacity) {
    chans = List.of(Chan.buffered(capacity), Chan.buffered(capacity));
  }

  static void run(Crew crew, int capacity, long seed) throws Exception {
    new Storm(capacity).run(crew, new SplittableRandom(seed));
  }

  private void run(Crew crew, SplittableRandom random) throws Exception {
    var senders = new ArrayList<Member<Void>>();
    var everyone = new ArrayList<Member<Void>>();
    for (int index = 0; index < RECEIVERS; index++) {
      SplittableRandom own = random.split();
      everyone.add(crew.run(() -> receiveAll(own)));
    }
    for (int index = 0; index < SENDERS; index++) {
      SplittableRandom own = random.split();
      int first = index * EACH;
      senders.add(crew.run(() -> sendAll(first, own)));
    }
    everyone.addAll(senders);
    while (!senders.stream().allMatch(sender -> sender.result().isDone())) {
      everyone.get(random.nextInt(everyone.size())).thread().interrupt();
      LockSupport.parkNanos(20_000);
    }
    chans.forEach(Chan::close);
    for (Member<Void> member : everyone) {
      member.get();
    }
    int successes = 0;
    for (int value = 0; value < sent.length; value++) {
      assertThat(received.get(value)).as("receipts of %d", value).isEqualTo(sent[value] ? 1 : 0);
      successes += received.get(value);
    }
    assertThat(successes).as("sends that succeeded").isBetween(100, sent.length - 1);
  }

  private void sendAll(int first, SplittableRandom random) throws Exception {
    for (int value = first; value < first + EACH; value++) {
      try {
        sent[value] = send(value, random);
      } catch (InterruptedException | TimeoutException failed) {
        sent[value] = false;
      }
    }
  }

  private boolean send(int value, SplittableRandom random) throws Exception {
    int pick = random.nextInt(2);
    Chan<Integer> chan = chans.get(pick);
    Op other = chans.get(1 - pick).sending(value);
    try (var context = Context.background().withTimeout(brief(random))) {
      Op stop = random.nextBoolean() ? context.done() : Select.timeout(brief(random));
      switch (random.nextInt(6)) {
        case 0 -> chan.send(value);
        case 1 -> chan.send(value, brief(random));
        case 2 ->
            context.call(
                () -> {
                  chan.send(value);
                  return value;
                });
        case 3 -> {
          return chan.trySend(value);
        }
        case 4 -> {
          return Select.poll(chan.sending(value), other) != null;
        }
        default -> {
          return Select.await(chan.sending(value), stop, other) != stop;
        }
      }
      return true;
    }
  }

  private void receiveAll(SplittableRandom random) throws Exception {
    List<ReceiveOp<Integer>> ops = chans.stream().map(Chan::receiving).toList();
    while (!chans.stream().allMatch(Chan::isDrained)) {
      try {
        Integer value = receive(ops, random);
        if (value != null) {
          received.incrementAndGet(value);
        }
      } catch (InterruptedException | TimeoutException failed) {
        // It must have taken nothing, which the totals show.
      }
    }
  }

  private Integer receive(List<ReceiveOp<Integer>> ops, SplittableRandom random) throws Exception {
    Chan<Integer> chan = chans.get(random.nextInt(2));
    try (var context = Context.background().withTimeout(brief(random))) {
      return switch (random.nextInt(6)) {
        case 0 -> chan.receive();
        case 1 -> chan.receive(brief(random));
        case 2 -> context.<Integer, InterruptedException>call(chan::receive);
        case 3 -> chan.tryReceive();
        case 4 -> valueOf(Select.await(ops), ops);
        default -> valueOf(Select.await(ops.get(0), ops.get(1), context.done()), ops);
      };
    }
  }

  private static Integer valueOf(Op winner, List<ReceiveOp<Integer>> ops) {
    return ops.contains(winner) ? ops.get(ops.indexOf(winner)).value() : null;
  }

  private static Duration brief(SplittableRandom random) {
    return Duration.ofNanos(random.nextLong(1L << random.nextInt(8, 19)));
  }
}
