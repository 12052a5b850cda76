package dev.heddle;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.Crew.Member;
import dev.heddle.internal.sched.observe.WaitReason.Kind;
import dev.heddle.testing.AtEachProcessorCount;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChanTest {
  @AtEachProcessorCount
  void keepsOrderAtEveryCapacity(int procs) throws Exception {
    try (var crew = Crew.mixed(procs)) {
      for (int capacity = 0; capacity < 200; capacity++) {
        Chan<Integer> chan = Chan.buffered(capacity);
        crew.run(
            () -> {
              for (int value = 0; value < 600; value++) {
                chan.send(value);
              }
              chan.close();
            });
        int expected = 0;
        for (int value : chan) {
          assertThat(value).isEqualTo(expected++);
          assertThat(chan.size()).isLessThanOrEqualTo(capacity);
        }
        assertThat(expected).isEqualTo(600);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3})
  void servesWaitersInTheOrderTheyCame(int capacity) throws Exception {
    Chan<Integer> chan = Chan.buffered(capacity);
    try (var crew = Crew.mixed(2)) {
      var receivers = new ArrayList<Member<Integer>>();
      for (int index = 0; index < 6; index++) {
        receivers.add(crew.<Integer>call(chan::receive).blocked());
      }
      for (int value = 0; value < 6; value++) {
        assertThat(chan.trySend(value)).isTrue();
        assertThat(chan.tryReceive()).as("barging receive").isNull();
        assertThat(receivers.get(value).get()).isEqualTo(value);
      }

      for (int index = 0; index < capacity + 6; index++) {
        int value = index;
        if (index < capacity) {
          chan.send(value);
        } else {
          crew.run(() -> chan.send(value)).blocked();
        }
      }
      for (int value = 0; value < capacity + 6; value++) {
        assertThat(value < 6 && chan.trySend(-1)).as("barging send").isFalse();
        assertThat(chan.tryReceive()).isEqualTo(value);
      }
    }
  }

  @Test
  void closingEndsEveryWaitAndKeepsTheBuffer() throws Exception {
    Chan<String> empty = Chan.unbuffered();
    Chan<String> full = Chan.buffered(1);
    full.send("kept");
    try (var crew = Crew.mixed(2)) {
      for (int index = 0; index < 4; index++) {
        crew.run(() -> assertThat(empty.receive()).isNull()).blocked();
      }
      for (int index = 0; index < 4; index++) {
        crew.run(
                () ->
                    assertThatThrownBy(() -> full.send("refused"))
                        .isInstanceOf(ChanClosedException.class))
            .blocked();
      }
      empty.close();
      full.close();
      full.close();
    }
    assertThat(full.isClosed()).isTrue();
    assertThat(full.isDrained()).isFalse();
    assertThat(full.receive()).isEqualTo("kept");
    assertThat(full.receive(ofHours(1))).isNull();
    assertThat(full.isDrained()).isTrue();
  }

  @Test
  void refusesMisuseClearly() {
    Chan<String> chan = Chan.buffered(1);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Chan.buffered(-1))
        .withMessageContaining("negative: -1");
    assertThatNullPointerException()
        .isThrownBy(() -> chan.send(null))
        .withMessageContaining("null");
    assertThatNullPointerException().isThrownBy(() -> chan.trySend(null));
    assertThatNullPointerException().isThrownBy(() -> chan.sending(null));
    assertThatNullPointerException().isThrownBy(() -> chan.send("value", null));
    assertThatNullPointerException().isThrownBy(() -> chan.receive(null));
    assertThat(chan.size()).isZero();
    chan.close();
    assertThatThrownBy(() -> chan.trySend("late")).hasMessage("send on a closed channel");
    assertThatThrownBy(() -> chan.iterator().next()).isInstanceOf(NoSuchElementException.class);
  }

  @Test
  void acceptsAnyTimeout() throws Exception {
    Chan<String> chan = Chan.unbuffered();
    Duration forever = ChronoUnit.FOREVER.getDuration();
    for (Duration timeout : List.of(ZERO, Duration.ofSeconds(Long.MIN_VALUE), ofMillis(20))) {
      long start = System.nanoTime();
      assertThatThrownBy(() -> chan.receive(timeout)).isInstanceOf(TimeoutException.class);
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(timeout);
      assertThatThrownBy(() -> chan.send("lost", timeout)).isInstanceOf(TimeoutException.class);
    }
    try (var crew = Crew.ofGoroutines(1)) {
      var receiver = crew.call(() -> chan.receive(forever)).blocked();
      chan.send("sent", ZERO);
      assertThat(receiver.get()).isEqualTo("sent");
    }
  }

  @Test
  void anInterruptedCallerTransfersNothing() {
    Chan<String> chan = Chan.buffered(2);
    assertThat(chan.trySend("kept")).isTrue();
    List<Task> calls =
        List.of(chan::receive, () -> chan.send("no"), () -> Select.await(chan.receiving()));
    for (Task call : calls) {
      Thread.currentThread().interrupt();
      assertThatThrownBy(call::run).isInstanceOf(InterruptedException.class);
      assertThat(Thread.interrupted()).isFalse();
    }
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> chan.iterator().hasNext()).isInstanceOf(CancellationException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(chan.size()).isEqualTo(1);
  }

  @Test
  void aTransferThatBeatsAnInterruptReturnsAndKeepsTheFlag() throws Exception {
    Chan<String> chan = Chan.unbuffered();
    try (var crew = Crew.ofGoroutines(1)) {
      var interruptSent = new AtomicBoolean();
      var receiver =
          crew.call(
                  () -> {
                    String value = chan.receive();
                    while (!interruptSent.get()) {
                      Thread.yield();
                    }
                    return value + " " + Thread.interrupted();
                  })
              .blocked();
      // On the only P, both steps come before the receiver runs again.
      crew.run(
          () -> {
            chan.send("value");
            receiver.thread().interrupt();
            interruptSent.set(true);
          });
      assertThat(receiver.get()).isEqualTo("value true");
    }
  }

  @AtEachProcessorCount
  void triesNeverFailWhileThereIsRoomOrAValue(int procs) {
    int threads = 8;
    int each = 500;
    Chan<Integer> chan = Chan.buffered(threads * each);
    var barrier = new CyclicBarrier(threads);
    try (var crew = Crew.mixed(procs)) {
      for (int thread = 0; thread < threads; thread++) {
        crew.run(
            () -> {
              for (int round = 0; round < 20; round++) {
                for (int value = 0; value < each; value++) {
                  assertThat(chan.trySend(value)).isTrue();
                }
                barrier.await();
                for (int value = 0; value < each; value++) {
                  assertThat(chan.tryReceive()).isNotNull();
                }
                barrier.await();
              }
            });
      }
    }
    assertThat(chan.size()).isZero();
  }

  @Test
  void forgetsWhatWasReceived() throws Exception {
    Chan<Object> buffered = Chan.buffered(100);
    Chan<Object> unbuffered = Chan.unbuffered();
    ReceiveOp<Object> reused = unbuffered.receiving();
    var references = new ArrayList<WeakReference<Object>>();
    try (var crew = Crew.mixed(2)) {
      for (int index = 0; index < 20; index++) {
        buffered.send(tracked(references));
        crew.run(() -> Select.await(reused)).blocked();
        unbuffered.send(tracked(references));
      }
    }
    buffered.send("still held");
    for (int index = 0; index < 20; index++) {
      buffered.receive();
    }
    assertThat(Select.poll(reused)).isNull();
    Garbage.awaitCollected(references);
    assertThat(buffered.size()).isEqualTo(1);
    assertThat(reused.value()).isNull();
  }

  private static Object tracked(List<WeakReference<Object>> references) {
    var value = new Object();
    references.add(new WeakReference<>(value));
    return value;
  }

  @Test
  void aParkedThreadSaysWhatItWaitsFor() throws Exception {
    Chan<String> in = Chan.unbuffered();
    Chan<String> out = Chan.unbuffered();
    var group = new WaitGroup();
    group.add(1);
    Alarm alarm = Alarm.after(ofHours(1));
    try (var crew = Crew.mixed(2);
        var timed = Context.background().withTimeout(ofHours(1))) {
      record Case(Task waits, Kind kind, boolean isTimed, int awaited) {}
      for (Case each :
          List.of(
              new Case(in::receive, Kind.CHANNEL_RECEIVE, false, 1),
              new Case(() -> in.receive(ofHours(1)), Kind.CHANNEL_RECEIVE, true, 1),
              new Case(() -> out.send(""), Kind.CHANNEL_SEND, false, 1),
              new Case(group::await, Kind.WAIT_GROUP, false, 1),
              new Case(alarm::receive, Kind.TIMER, true, 1),
              new Case(Select::await, Kind.SELECT, false, 0),
              new Case(() -> Select.await(Select.timeout(ofHours(1))), Kind.SELECT, true, 0),
              new Case(() -> Select.await(in.receiving(), out.sending("")), Kind.SELECT, false, 2),
              new Case(() -> Select.await(in.receiving(), timed.done()), Kind.SELECT, true, 2))) {
        var member =
            crew.run(
                    () ->
                        assertThatThrownBy(each.waits()::run)
                            .isInstanceOf(InterruptedException.class))
                .blocked();
        assertThat(member.reason().kind()).isEqualTo(each.kind());
        assertThat(member.reason().isTimed()).as("%s", each).isEqualTo(each.isTimed());
        assertThat(member.reason().awaited()).hasSize(each.awaited());
        if (each.awaited() == 2) {
          assertThat(member.reason().awaited().getFirst()).hasToString(in.toString());
        }
        member.thread().interrupt();
        member.get();
      }
    }
  }
}
