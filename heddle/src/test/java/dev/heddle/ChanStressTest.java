package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Crew.Member;
import dev.heddle.testing.AtEachProcessorCount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChanStressTest {
  @AtEachProcessorCount
  void nothingIsLostOrDuplicated(int procs) throws Exception {
    for (int capacity : new int[] {0, 1, 16}) {
      try (var mixed = Crew.mixed(procs);
          var goroutines = Crew.ofGoroutines(procs)) {
        Storm.run(mixed, capacity, procs);
        Storm.run(goroutines, capacity, -procs);
      }
    }
  }

  @AtEachProcessorCount
  void manyConsumersKeepCountAndSum(int procs) throws Exception {
    int items = 50_000;
    Chan<Integer> work = Chan.buffered(69);
    Chan<Integer> results = Chan.buffered(69);
    var workers = new WaitGroup();
    try (var crew = Crew.mixed(procs)) {
      workers.add(23);
      for (int worker = 0; worker < 23; worker++) {
        crew.run(
            () -> {
              for (int item : work) {
                results.send(item);
              }
              workers.done();
            });
      }
      crew.run(
          () -> {
            for (int item = 0; item < items; item++) {
              work.send(item);
            }
            work.close();
            workers.await();
            results.close();
          });
      var seen = new ArrayList<Integer>();
      results.forEach(seen::add);
      assertThat(seen.stream().sorted().toList())
          .isEqualTo(IntStream.range(0, items).boxed().toList());
    }
  }

  @AtEachProcessorCount
  void plainOperationsMixedWithSelectsNeverDeadlock(int procs) {
    int rounds = 3000;
    List<Chan<Integer>> chans =
        List.of(Chan.unbuffered(), Chan.unbuffered(), Chan.buffered(2), Chan.buffered(3));
    try (var crew = Crew.mixed(procs)) {
      for (Chan<Integer> chan : chans) {
        crew.run(() -> repeat(rounds, () -> chan.send(0)));
        crew.run(() -> repeat(rounds, chan::receive));
      }
      crew.run(() -> performEach(rounds, chans.stream().map(chan -> chan.sending(0)).toList()));
      crew.run(() -> performEach(rounds, chans.stream().map(Chan::receiving).toList()));
    }
    assertThat(chans).allMatch(chan -> chan.size() == 0);
  }

  private static void repeat(int rounds, Task step) throws Exception {
    for (int round = 0; round < rounds; round++) {
      step.run();
    }
  }

  private static void performEach(int rounds, List<? extends Op> ops) throws InterruptedException {
    var counts = new int[ops.size()];
    for (int step = 0; step < rounds * ops.size(); step++) {
      Op winner = Select.await(ops);
      winner.when(++counts[ops.indexOf(winner)] < rounds);
    }
  }

  @AtEachProcessorCount
  void opposedSelectsPairWithEachOtherAndNeverThemselves(int procs) throws Exception {
    Chan<Integer> first = Chan.unbuffered();
    Chan<Integer> second = Chan.unbuffered();
    try (var crew = Crew.mixed(procs)) {
      for (int pair = 0; pair < 2; pair++) {
        Member<Integer> left = crew.call(() -> sendsOfOpposedSelects(1, first, second));
        Member<Integer> right = crew.call(() -> sendsOfOpposedSelects(2, second, first));
        assertThat(left.get() + right.get()).isEqualTo(5000);
      }
    }
  }

  private static int sendsOfOpposedSelects(int self, Chan<Integer> first, Chan<Integer> second)
      throws InterruptedException {
    Op send = first.sending(self);
    ReceiveOp<Integer> own = first.receiving();
    ReceiveOp<Integer> other = second.receiving();
    int sends = 0;
    for (int round = 0; round < 5000; round++) {
      Op winner = Select.await(send, own, other, send);
      if (winner == send) {
        sends++;
      } else {
        assertThat(winner == own ? own.value() : other.value()).isEqualTo(3 - self);
      }
    }
    return sends;
  }

  @Test
  void pollNeverMissesWhileSomeOpIsAlwaysReady() throws Exception {
    int rounds = 20_000;
    List<Chan<Integer>> early =
        Stream.generate(() -> Chan.<Integer>buffered(1)).limit(rounds).toList();
    List<Chan<Integer>> late =
        Stream.generate(() -> Chan.<Integer>buffered(1)).limit(rounds).toList();
    late.forEach(chan -> chan.trySend(0));
    var started = new AtomicInteger(-1);
    try (var crew = Crew.ofGoroutines(1)) {
      crew.run(
          () -> {
            for (int round = 0; round < rounds; round++) {
              while (started.get() < round) {
                Thread.onSpinWait();
              }
              if (round % 2 == 0) {
                early.get(round).send(0);
              } else {
                early.get(round).close();
              }
              late.get(round).tryReceive();
            }
          });
      // Idle ops widen the time between the look at the early channel and at the late one.
      var ops = new Op[100];
      Arrays.fill(ops, Chan.unbuffered().receiving());
      int misses = 0;
      for (int round = 0; round < rounds; round++) {
        ops[0] = early.get(round).receiving();
        ops[ops.length - 1] = late.get(round).receiving();
        started.set(round);
        misses += Select.poll(ops) == null ? 1 : 0;
      }
      assertThat(misses).isZero();
    }
  }
}
