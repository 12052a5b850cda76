package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.Crew.Member;
import dev.heddle.testing.AtEachProcessorCount;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

/** Seeded random histories, each step checked against a model made of plain queues. */
class ChanModelTest {
  private static final int[] CAPACITIES = {0, 1, 2, 7, 8, 9, 255, 256, 257, Integer.MAX_VALUE};

  @Test
  void nonBlockingOperationsMatchABoundedQueue() {
    for (int seed = 0; seed < 200; seed++) {
      var random = new SplittableRandom(seed);
      var model = new Model(CAPACITIES[seed % CAPACITIES.length]);
      double sendShare = 0.5;
      for (int step = 0; step < 3000; step++) {
        if (random.nextInt(400) == 0) {
          sendShare = random.nextDouble();
        }
        if (random.nextInt(5000) == 0) {
          model.chan.close();
          model.closed = true;
        } else if (random.nextDouble() < sendShare) {
          model.trySend(step, random.nextBoolean());
        } else {
          model.tryReceive(random.nextBoolean());
        }
        model.check(seed);
      }
    }
  }

  @AtEachProcessorCount
  void blockedOperationsMatchFirstComeFirstServed(int procs) throws Exception {
    try (var crew = Crew.mixed(procs)) {
      for (int seed = procs * 100; seed < procs * 100 + 9; seed++) {
        var random = new SplittableRandom(seed);
        var model = new Model(seed % 3);
        for (int step = 0; step < 60; step++) {
          switch (random.nextInt(7)) {
            case 0, 1, 2 -> model.send(crew, step, random.nextBoolean());
            case 3, 4, 5 -> model.receive(crew, random.nextBoolean());
            default -> model.interruptOne(random);
          }
          model.check(seed);
        }
        model.close();
      }
    }
  }

  private record Blocked(Member<Object> member, Integer value) {}

  private static final class Model {
    final Chan<Integer> chan;
    final Deque<Integer> buffer = new ArrayDeque<>();
    final List<Blocked> senders = new ArrayList<>();
    final List<Blocked> receivers = new ArrayList<>();
    final Op never = Chan.unbuffered().receiving();
    boolean closed;

    Model(int capacity) {
      chan = Chan.buffered(capacity);
    }

    void check(int seed) {
      assertThat(chan.size()).as("size, seed %d", seed).isEqualTo(buffer.size());
      assertThat(chan.isDrained()).isEqualTo(closed && buffer.isEmpty());
    }

    void trySend(int value, boolean bySelect) {
      if (closed) {
        assertThatThrownBy(() -> offer(value, bySelect)).isInstanceOf(ChanClosedException.class);
      } else {
        boolean fits = buffer.size() < chan.capacity() && buffer.add(value);
        assertThat(offer(value, bySelect)).isEqualTo(fits);
      }
    }

    private boolean offer(int value, boolean bySelect) {
      return bySelect ? Select.poll(never, chan.sending(value)) != null : chan.trySend(value);
    }

    void tryReceive(boolean bySelect) {
      ReceiveOp<Integer> op = chan.receiving();
      if (bySelect) {
        assertThat(Select.poll(op, never)).isSameAs(closed || !buffer.isEmpty() ? op : null);
      }
      assertThat(bySelect ? op.value() : chan.tryReceive()).isEqualTo(buffer.poll());
    }

    void send(Crew crew, int value, boolean bySelect) throws Exception {
      Member<Object> member =
          start(
              crew,
              () -> {
                if (bySelect) {
                  Select.await(never, chan.sending(value));
                } else {
                  chan.send(value);
                }
                return "sent";
              });
      if (!receivers.isEmpty()) {
        assertThat(receivers.removeFirst().member().get()).isEqualTo(value);
      } else if (buffer.size() < chan.capacity()) {
        buffer.add(value);
      } else {
        senders.add(new Blocked(member.blocked(), value));
        return;
      }
      assertThat(member.get()).isEqualTo("sent");
    }

    void receive(Crew crew, boolean bySelect) throws Exception {
      ReceiveOp<Integer> op = chan.receiving();
      Member<Object> member =
          start(
              crew, () -> bySelect && Select.await(op, never) == op ? op.value() : chan.receive());
      if (!senders.isEmpty()) {
        Blocked sender = senders.removeFirst();
        assertThat(sender.member().get()).isEqualTo("sent");
        buffer.add(sender.value());
      }
      if (buffer.isEmpty()) {
        receivers.add(new Blocked(member.blocked(), null));
      } else {
        assertThat(member.get()).isEqualTo(buffer.remove());
      }
    }

    void interruptOne(SplittableRandom random) throws Exception {
      List<Blocked> queue = senders.isEmpty() ? receivers : senders;
      if (!queue.isEmpty()) {
        Member<Object> member = queue.remove(random.nextInt(queue.size())).member();
        member.thread().interrupt();
        assertThat(member.get()).isInstanceOf(InterruptedException.class);
      }
    }

    void close() throws Exception {
      chan.close();
      for (Blocked sender : senders) {
        assertThat(sender.member().get()).isInstanceOf(ChanClosedException.class);
      }
      for (Blocked receiver : receivers) {
        assertThat(receiver.member().get()).isNull();
      }
      assertThat(chan.iterator()).toIterable().containsExactlyElementsOf(buffer);
    }

    private static Member<Object> start(Crew crew, Callable<Object> operation) {
      return crew.call(
          () -> {
            try {
              return operation.call();
            } catch (InterruptedException | ChanClosedException outcome) {
              return outcome;
            }
          });
    }
  }
}
