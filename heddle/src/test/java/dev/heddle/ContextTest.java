package dev.heddle;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.testing.AtEachProcessorCount;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ContextTest {
  private final Context root = Context.background().child();

  @Test
  void cancelAndWaitWaitsForTheActionsOfDescendantsUntilItsTimeout() throws Exception {
    var finished = new CountDownLatch(1);
    Context patient = Context.background().child();
    patient.child().onCancel(finished::countDown);
    assertThat(patient.cancelAndWait(Duration.ofDays(1))).isTrue();
    assertThat(finished.getCount()).isZero();
    var release = new Semaphore(0);
    Context hasty = Context.background().child();
    hasty.onCancel(release::acquireUninterruptibly);
    assertThat(hasty.cancelAndWait(Duration.ofMillis(1))).isFalse();
    assertThat(hasty.isCancelled()).isTrue();
    release.release();
  }

  @Test
  void theBackgroundIsNeverCancelled() {
    Context background = Context.background();
    background.close();
    background.cancel(new Exception());
    background.throwIfCancelled();
    assertThat(background.cause()).isNull();
    assertThat(background.deadline()).isNull();
    assertThat(Select.poll(background.done())).isNull();
    assertThat(background.onCancel(() -> {}).withdraw()).isTrue();
    assertThat(root.isCancelled()).isFalse();
  }

  @Test
  void randomTreesMatchAModel() {
    for (int seed = 0; seed < 100; seed++) {
      var random = new SplittableRandom(seed);
      var contexts = new ArrayList<>(List.of(Context.background().child()));
      var parents = new ArrayList<>(List.of(0));
      var causes = new Throwable[201];
      for (int step = 0; step < 200; step++) {
        int pick = random.nextInt(contexts.size());
        Context picked = contexts.get(pick);
        if (random.nextInt(8) > 0 || pick < 3) {
          contexts.add(random.nextBoolean() ? picked.child() : picked.withTimeout(ofHours(1)));
          parents.add(pick);
        } else {
          var cause = new Exception();
          picked.cancel(cause);
          causes[pick] = causes[pick] == null ? cause : causes[pick];
        }
        for (int index = 0; index < contexts.size(); index++) {
          causes[index] = causes[index] == null ? causes[parents.get(index)] : causes[index];
          if (contexts.get(index).cause() != causes[index]) {
            throw new AssertionError("seed " + seed + ", step " + step + ", context " + index);
          }
        }
      }
      contexts.getFirst().close();
      assertThat(contexts).allMatch(context -> Select.poll(context.done()) != null);
    }
  }

  @Test
  void cancelsAChainTooDeepForRecursion() {
    Context leaf = root;
    for (int depth = 0; depth < 200_000; depth++) {
      leaf = leaf.child();
    }
    root.cancel();
    assertThat(leaf.cause()).isInstanceOf(CancellationException.class).isSameAs(root.cause());
    assertThatThrownBy(leaf::throwIfCancelled)
        .isInstanceOf(CancellationException.class)
        .hasCause(root.cause());
  }

  @Test
  void aLiveParentForgetsWhatHasEnded() throws Exception {
    Context closed = root.withTimeout(ofHours(1));
    Registration withdrawn = root.onCancel(() -> {});
    List<WeakReference<Object>> references =
        Stream.of(
                closed,
                withdrawn,
                root.withTimeout(ofMillis(1)),
                root.withTimeout(ofMillis(1)).child())
            .map(WeakReference<Object>::new)
            .toList();
    closed.close();
    withdrawn.close();
    closed = null;
    withdrawn = null;
    Garbage.awaitCollected(references);
    assertThat(root.isCancelled()).isFalse();
  }

  @Test
  void theEarliestDeadlineWins() throws Exception {
    Instant soon = Instant.now().plusMillis(30);
    Context parent = root.withDeadline(soon);
    Context child = parent.withTimeout(ofHours(1));
    assertThat(child.deadline()).isEqualTo(soon);
    Select.await(child.done());
    assertThat(Instant.now()).isAfter(soon.minusMillis(1));
    assertThat(child.cause()).isInstanceOf(TimeoutException.class).isSameAs(parent.cause());

    Context patient = root.withTimeout(ofHours(1));
    Select.await(patient.withTimeout(ofMillis(1)).done());
    assertThat(patient.isCancelled()).isFalse();
    assertThat(patient.deadline()).isBetween(soon.plusSeconds(3500), soon.plusSeconds(3700));
    patient.close();
  }

  @Test
  void acceptsAnyDeadline() {
    assertThat(
            List.of(
                root.withTimeout(ZERO),
                root.withTimeout(Duration.ofSeconds(Long.MIN_VALUE)),
                root.withDeadline(Instant.MIN),
                root.withDeadline(Instant.now())))
        .allMatch(context -> context.cause() instanceof TimeoutException);
    assertThat(
            List.of(
                root.withTimeout(ChronoUnit.FOREVER.getDuration()), root.withDeadline(Instant.MAX)))
        .allMatch(context -> !context.isCancelled() && context.deadline() == null);
  }

  @AtEachProcessorCount
  void everySimultaneousCancelReturnsWithItsSubtreeCancelled(int procs) {
    int threads = 4;
    var barrier = new CyclicBarrier(threads);
    var trees = new ArrayList<List<Context>>();
    for (int round = 0; round < 100; round++) {
      var tree = new ArrayList<>(List.of(root.child()));
      for (int index = 1; index < 1023; index++) {
        tree.add(tree.get((index - 1) / 2).child());
      }
      trees.add(tree);
    }
    try (var crew = Crew.mixed(procs)) {
      for (int thread = 0; thread < threads; thread++) {
        int inner = thread * 7;
        crew.run(
            () -> {
              for (List<Context> tree : trees) {
                barrier.await();
                tree.get(inner).cancel();
                tree.getFirst().cancel();
                assertThat(tree.stream().allMatch(Context::isCancelled)).isTrue();
              }
            });
      }
    }
  }

  @Test
  void theCauseIsVisibleExactlyWhenDoneIs() {
    try (var crew = Crew.mixed(2)) {
      for (int thread = 0; thread < 2; thread++) {
        crew.run(
            () -> {
              for (int round = 0; round < 300; round++) {
                Context context = root.withTimeout(ofNanos(20_000));
                Op done = context.done();
                for (boolean doneAfter = false; !doneAfter; Thread.yield()) {
                  boolean doneBefore = Select.poll(done) != null;
                  boolean hasCause = context.cause() != null;
                  doneAfter = Select.poll(done) != null;
                  assertThat(doneBefore ? hasCause : !hasCause || doneAfter).isTrue();
                }
              }
            });
      }
    }
  }

  @AtEachProcessorCount
  void anActionRunsOnceUnlessWithdrawn(int procs) throws Exception {
    var outstanding = new WaitGroup();
    var runs = new AtomicInteger();
    var prevented = new AtomicInteger();
    try (var crew = Crew.ofGoroutines(procs)) {
      crew.run(
          () -> {
            for (int round = 0; round < 3000; round++) {
              outstanding.add(1);
              Registration registration =
                  root.withTimeout(ofNanos(round % 50 * 100L))
                      .onCancel(
                          () -> {
                            runs.addAndGet(Thread.currentThread().isVirtual() ? 1 : 0);
                            outstanding.done();
                          });
              Thread.yield();
              if (registration.withdraw()) {
                prevented.incrementAndGet();
                outstanding.done();
              }
              assertThat(registration.withdraw()).isFalse();
            }
            outstanding.await();
          });
    }
    assertThat(runs.get()).isPositive().isEqualTo(3000 - prevented.get());
  }

  @Test
  void callPassesResultsAndExceptionsThrough() {
    assertThat(root.<String, RuntimeException>call(() -> "result")).isEqualTo("result");
    var failure = new IOException();
    assertThatThrownBy(
            () ->
                root.call(
                    () -> {
                      throw failure;
                    }))
        .isSameAs(failure);
    root.cancel();
    assertThat(Thread.interrupted()).isFalse();
  }

  @Test
  void callClearsOnlyItsOwnInterrupt() {
    Thread self = Thread.currentThread();
    root.cancel();
    assertThat(root.<Boolean, RuntimeException>call(self::isInterrupted)).isTrue();
    assertThat(self.isInterrupted()).isFalse();

    self.interrupt();
    root.call(() -> 0);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void anInnerCallDoesNotSwallowTheOuterCallsInterrupt() {
    Context inner = root.child();
    Call<Boolean, RuntimeException> cancelsBoth =
        () -> {
          inner.cancel();
          root.cancel();
          return true;
        };
    boolean seenBetween =
        root.call(() -> inner.call(cancelsBoth) && Thread.currentThread().isInterrupted());
    assertThat(seenBetween).isTrue();
    assertThat(Thread.interrupted()).isFalse();
  }

  @AtEachProcessorCount
  void noInterruptOutlastsItsCall(int procs) {
    Chan<String> silent = Chan.unbuffered();
    try (var crew = Crew.mixed(procs)) {
      for (int thread = 0; thread < 4; thread++) {
        crew.run(
            () -> {
              assertThatThrownBy(() -> root.withTimeout(ofMillis(1)).call(silent::receive))
                  .isInstanceOf(InterruptedException.class);
              for (int round = 0; round < 3000; round++) {
                root.withTimeout(ofNanos(round * 10L))
                    .call(
                        () -> {
                          Thread.yield();
                          return 0;
                        });
                Thread.yield();
                assertThat(Thread.interrupted()).isFalse();
              }
            });
      }
    }
  }
}
