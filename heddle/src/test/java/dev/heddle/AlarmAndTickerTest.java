package dev.heddle;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.heddle.testing.AtEachProcessorCount;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AlarmAndTickerTest {
  @Test
  void anAlarmGoesOffOnceAndNeverEarly() throws Exception {
    try (var crew = Crew.mixed(2)) {
      for (int thread = 0; thread < 4; thread++) {
        crew.run(
            () -> {
              for (int micros = 0; micros < 2000; micros += 100) {
                long start = System.nanoTime();
                Alarm alarm = Alarm.after(ofNanos(micros * 1000L));
                assertThat(alarm.receive()).isNotNull();
                assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(micros * 1000L);
                assertThat(alarm.tryReceive()).isNull();
                assertThat(alarm.stop()).isFalse();
                assertThat(alarm.isDrained()).isFalse();
              }
            });
      }
    }
  }

  @Test
  void stopAndResetSayWhetherATickWasOutstanding() {
    Alarm alarm = Alarm.after(ChronoUnit.FOREVER.getDuration());
    assertThat(alarm.tryReceive()).isNull();
    assertThat(alarm.reset(ofHours(-1))).isTrue();
    assertThat(alarm.stop()).as("due but not received").isTrue();
    assertThat(alarm.tryReceive()).isNull();
    assertThat(alarm.reset(ZERO)).isFalse();
    assertThat(alarm.tryReceive()).isNotNull();
  }

  @Test
  void resetMovesTheTickOfAThreadThatAlreadyWaits() throws Exception {
    Alarm alarm = Alarm.after(ofHours(1));
    try (var crew = Crew.ofGoroutines(1)) {
      var receiver = crew.<Instant>call(alarm::receive).blocked();
      assertThat(alarm.stop()).isTrue();
      assertThat(receiver.reason().isTimed()).isFalse();
      alarm.reset(ofMillis(1));
      assertThat(receiver.get()).isNotNull();
    }
  }

  @AtEachProcessorCount
  void eachSettingIsEitherStoppedOrReceived(int procs) throws Exception {
    int rounds = 5000;
    Alarm alarm = Alarm.after(ofHours(1));
    var received = new AtomicInteger();
    try (var crew = Crew.mixed(procs);
        var context = Context.background().child()) {
      var receiver =
          crew.run(
              () -> {
                Op tick = alarm.receiving();
                while (Select.await(tick, context.done()) == tick) {
                  received.incrementAndGet();
                }
              });
      var random = new SplittableRandom(procs);
      int stopped = 0;
      for (int round = 1; round < rounds; round++) {
        stopped += alarm.reset(ofNanos(random.nextInt(20_000))) ? 1 : 0;
        spin(random.nextInt(40_000));
        if (random.nextBoolean()) {
          stopped += alarm.stop() ? 1 : 0;
          spin(random.nextInt(10_000));
          assertThat(alarm.tryReceive()).as("a stale tick").isNull();
        }
      }
      stopped += alarm.stop() ? 1 : 0;
      context.cancel();
      receiver.get();
      assertThat(stopped + received.get()).isEqualTo(rounds);
    }
  }

  @Test
  void noTickOfATickerSurvivesStopOrReset() {
    Ticker ticker = Ticker.every(ofNanos(1000));
    for (int round = 0; round < 5000; round++) {
      ticker.reset(ofNanos(1000));
      spin(round % 3000);
      // Losing a select leaves a due tick in the buffer.
      Select.poll(ticker.receiving(), Select.timeout(ZERO));
      assertThat(round % 2 == 0 ? ticker.stop() : ticker.reset(ofHours(1))).isTrue();
      assertThat(ticker.tryReceive()).isNull();
    }
  }

  private static void spin(long nanos) {
    for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
      Thread.onSpinWait();
    }
  }

  @Test
  void aTickerKeepsItsPhaseAndDropsMissedTicks() throws Exception {
    Ticker ticker = Ticker.every(ofMillis(100));
    Thread.sleep(350);
    Instant first = ticker.receive();
    long gap = Duration.between(first, ticker.receive()).toMillis();
    assertThat(gap).isGreaterThan(280);
    assertThat((gap + 20) % 100).as("phase of a gap of %d ms", gap).isLessThan(40);
  }

  @AtEachProcessorCount
  void threadsThatShareATickerGetDistinctTicks(int procs) {
    Ticker ticker = Ticker.every(ofNanos(200_000));
    var ticks = ConcurrentHashMap.<Instant>newKeySet();
    long start = System.nanoTime();
    try (var crew = Crew.mixed(procs)) {
      for (int thread = 0; thread < 100; thread++) {
        crew.run(() -> ticks.add(ticker.receive()));
      }
    }
    assertThat(ticks).hasSize(100);
    assertThat(System.nanoTime() - start).isGreaterThan(99 * 200_000L);
  }

  @Test
  void aPeriodMustBePositive() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ticker.every(ZERO))
        .withMessageContaining("positive");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Ticker.every(ofHours(1)).reset(ofMillis(-1)));
  }

  @Test
  void anAlarmCanStartATask() throws Exception {
    Chan<Boolean> ran = Chan.buffered(2);
    Alarm alarm = Alarm.after(ofHours(1), () -> ran.send(Thread.currentThread().isVirtual()));
    assertThat(alarm.reset(ofMillis(1))).isTrue();
    assertThat(ran.receive()).isTrue();
    assertThat(alarm.reset(ZERO)).isFalse();
    assertThat(ran.receive()).isTrue();
    assertThat(alarm.tryReceive()).isNull();
  }

  @Test
  void aDroppedTimerIsCollectedThoughStillRunning() throws Exception {
    Garbage.awaitCollected(
        List.of(afterWaiting(Ticker.every(ofMillis(1))), afterWaiting(Alarm.after(ofHours(1)))));
  }

  private static WeakReference<Object> afterWaiting(ChannelReceiver<Instant> timer)
      throws InterruptedException {
    Select.await(timer.receiving(), Select.timeout(ofMillis(10)));
    return new WeakReference<>(timer.channel);
  }
}
