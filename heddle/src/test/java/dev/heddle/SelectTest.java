package dev.heddle;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.heddle.testing.AtEachProcessorCount;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import java.util.RandomAccess;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SelectTest {
  @Test
  void winnersAreUniformForEveryReadySubset() throws Exception {
    for (int cases = 2; cases <= 8; cases++) {
      for (int subset = 1; subset < 1 << cases; subset++) {
        var ops = new ArrayList<Op>();
        for (int index = 0; index < cases; index++) {
          Chan<String> chan = Chan.unbuffered();
          if ((subset >> index & 1) != 0) {
            chan.close();
          }
          ops.add(chan.receiving());
        }
        int trials = 4000;
        var wins = new int[cases];
        for (int trial = 0; trial < trials; trial++) {
          wins[ops.indexOf(trial % 2 == 0 ? Select.await(ops) : Select.poll(ops))]++;
        }
        for (int index = 0; index < cases; index++) {
          double share = (subset >> index & 1) / (double) Integer.bitCount(subset);
          double sevenSigma = 7 * Math.sqrt(trials * share * (1 - share));
          assertThat((double) wins[index])
              .as("wins of case %d when %s are ready", index, Integer.toBinaryString(subset))
              .isCloseTo(trials * share, within(sevenSigma));
        }
      }
    }
  }

  @AtEachProcessorCount
  void twoSendsOnOneChannelBothWin(int procs) throws Exception {
    for (int capacity : new int[] {0, 1, 100}) {
      Chan<Integer> chan = Chan.buffered(capacity);
      try (var crew = Crew.ofGoroutines(procs)) {
        crew.run(
            () -> {
              for (int round = 0; round < 2000; round++) {
                Select.await(chan.sending(0), chan.sending(1));
              }
            });
        int ones = 0;
        for (int round = 0; round < 2000; round++) {
          ones += chan.receive();
        }
        assertThat(ones).as("capacity %d", capacity).isBetween(800, 1200);
      }
    }
  }

  /** Two receives from one channel, which closes just before the second is looked at. */
  private static final class ReadyMidway extends AbstractList<Op> implements RandomAccess {
    private final Chan<String> chan = Chan.unbuffered();
    private final List<Op> ops = List.of(chan.receiving(), chan.receiving());
    private int looks;

    @Override
    public Op get(int index) {
      if (++looks == 2) {
        chan.close();
      }
      return ops.get(index);
    }

    @Override
    public int size() {
      return ops.size();
    }
  }

  @Test
  void becomingReadyMidwayFavoursNeitherEnd() throws Exception {
    int lastWins = 0;
    for (int round = 0; round < 2000; round++) {
      var list = new ReadyMidway();
      lastWins += list.ops.indexOf(Select.await(list));
    }
    assertThat(lastWins).isBetween(800, 1200);
  }

  @Test
  void neverPairsWithItself() throws Exception {
    Chan<String> chan = Chan.unbuffered();
    Op timeout = Select.timeout(ofMillis(5));
    assertThat(Select.poll(chan.sending("own"), chan.receiving())).isNull();
    assertThat(Select.await(chan.sending("own"), chan.receiving(), timeout)).isSameAs(timeout);
    assertThat(Select.await(chan.receiving(), chan.sending("own"), timeout)).isSameAs(timeout);
  }

  @Test
  void duplicateCasesLeaveOtherWaitersIntact() throws Exception {
    Chan<String> shared = Chan.unbuffered();
    Chan<String> other = Chan.unbuffered();
    ReceiveOp<String> twice = shared.receiving();
    ReceiveOp<String> winner = other.receiving();
    try (var crew = Crew.mixed(2)) {
      var before = crew.<String>call(shared::receive).blocked();
      var select =
          crew.call(() -> Select.await(twice, shared.receiving(), twice, winner)).blocked();
      var after = crew.<String>call(shared::receive).blocked();
      other.send("other");
      assertThat(select.get()).isSameAs(winner);
      shared.send("first");
      shared.send("second");
      assertThat(List.of(winner.value(), before.get(), after.get()))
          .containsExactly("other", "first", "second");
      assertThat(twice.value()).isNull();
    }
  }

  @Test
  void aSendOnAClosedChannelIsReadyAndThrows() throws Exception {
    Chan<String> chan = Chan.unbuffered();
    Chan<String> idle = Chan.unbuffered();
    Op send = chan.sending("refused");
    Task refused =
        () ->
            assertThatThrownBy(() -> Select.await(idle.receiving(), send))
                .isInstanceOf(ChanClosedException.class);
    try (var crew = Crew.mixed(1)) {
      crew.run(refused).blocked();
      chan.close();
    }
    refused.run();
    assertThatThrownBy(() -> Select.poll(send)).isInstanceOf(ChanClosedException.class);
    assertThat(idle.trySend("nobody waits")).isFalse();
  }

  @Test
  void ignoresOpsThatAreOff() throws Exception {
    Chan<String> chan = Chan.buffered(1);
    chan.send("value");
    ReceiveOp<String> receive = chan.receiving();
    Op later = Select.timeout(ofMillis(1));
    assertThat(Select.poll()).isNull();
    assertThat(Select.await(receive.when(false), Select.timeout(ZERO).when(false), later))
        .isSameAs(later);
    assertThat(Select.await(receive.when(true))).isSameAs(receive);
    assertThat(receive.value()).isEqualTo("value");
  }

  @Test
  void aNullOpIsRefusedBeforeAnythingIsDone() {
    Chan<String> chan = Chan.buffered(1);
    assertThatNullPointerException()
        .isThrownBy(() -> Select.await(chan.sending("unsent"), null))
        .withMessageContaining("when(false)");
    assertThat(chan.size()).isZero();
  }

  @Test
  void theShortestTimeoutCountsFromEachAwait() throws Exception {
    Op brief = Select.timeout(ofMillis(20));
    Op forever = Select.timeout(ChronoUnit.FOREVER.getDuration());
    for (int round = 0; round < 3; round++) {
      long start = System.nanoTime();
      assertThat(Select.await(forever, Select.timeout(ofHours(1)), brief)).isSameAs(brief);
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ofMillis(20));
      assertThat(Select.poll(brief)).isNull();
    }
    Op past = Select.timeout(ofHours(-1));
    assertThat(Select.poll(forever, past)).isSameAs(past);
  }

  @AtEachProcessorCount
  @SuppressWarnings("JdkObsolete") // A list without random access is the point.
  void takesThousandsOfOps(int procs) throws Exception {
    List<Chan<Integer>> chans = Stream.generate(Chan::<Integer>unbuffered).limit(5000).toList();
    var ops = new LinkedList<>(chans.stream().map(Chan::receiving).toList());
    try (var crew = Crew.mixed(procs)) {
      crew.run(
          () -> {
            for (int index = 0; index < chans.size(); index += 50) {
              chans.get(index).send(index);
            }
          });
      for (int index = 0; index < chans.size(); index += 50) {
        assertThat(Select.await(ops)).isSameAs(ops.get(index));
        assertThat(ops.get(index).value()).isEqualTo(index);
      }
    }
    assertThat(chans).noneMatch(chan -> chan.trySend(0));
  }

  @Test
  void oneDoneOpMayEvenBeSharedByManyThreads() throws Exception {
    try (var crew = Crew.mixed(2);
        var context = Context.background().child()) {
      Op done = context.done();
      for (int index = 0; index < 8; index++) {
        crew.run(() -> assertThat(Select.await(done)).isSameAs(done)).blocked();
      }
    }
  }
}
