package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.testing.Harness;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;

/** An {@link ErrGroup}'s tasks see the scoped values of its opener, and nothing else does. */
class ScopedValuesTest {
  private static final ScopedValue<String> USER = ScopedValue.newInstance();

  private final Queue<String> seen = new ConcurrentLinkedQueue<>();

  private void look() {
    seen.add(USER.orElse("nobody"));
  }

  private static void as(String user, Task body) {
    ScopedValue.where(USER, user)
        .run(
            () -> {
              try {
                body.run();
              } catch (Exception failure) {
                throw JdkThreads.<RuntimeException>rethrow(failure);
              }
            });
  }

  private static void inAGroup(Task task) throws Exception {
    try (var group = ErrGroup.open(Context.background())) {
      group.go(task);
      group.await();
    }
  }

  @Test
  void tasksAndNestedGroupsSeeTheOpenersBindings() throws Exception {
    as(
        "ada",
        () ->
            inAGroup(
                () -> {
                  Thread.sleep(1);
                  look();
                  inAGroup(this::look);
                  as("grace", () -> inAGroup(this::look));
                  look();
                }));
    inAGroup(this::look);
    assertThat(seen).containsExactly("ada", "ada", "grace", "ada", "nobody");
  }

  @Test
  void theBindingsOfWhoeverStartsATaskDoNotCount() throws Exception {
    try (var unbound = ErrGroup.open(Context.background())) {
      as("grace", () -> unbound.go(this::look));
      unbound.await();
    }
    as(
        "ada",
        () -> {
          try (var group = ErrGroup.open(Context.background(), 2)) {
            as("grace", () -> assertThat(group.tryGo(this::look)).isTrue());
            Go.go(() -> group.go(this::look)).join();
            group.await();
          }
        });
    assertThat(seen).containsExactly("nobody", "ada", "ada");
  }

  @Test
  void aGroupThatOutlivesTheScopeKeepsItsBindings() throws Exception {
    var escaped = new CompletableFuture<ErrGroup>();
    as("ada", () -> escaped.complete(ErrGroup.open(Context.background())));
    look();
    try (ErrGroup group = escaped.get()) {
      group.go(this::look);
      group.await();
    }
    assertThat(seen).containsExactly("nobody", "ada");
  }

  @Test
  void otherGoroutinesAndPooledOnesGetNoBindings() throws Exception {
    try (var harness = new Harness(1);
        var pool = harness.scheduler.newPool(1)) {
      as(
          "ada",
          () ->
              inAGroup(
                  () -> {
                    Go.go(this::look).join();
                    pool.submit(this::look).get();
                  }));
      pool.submit(() -> as("grace", () -> inAGroup(this::look))).get();
      pool.submit(this::look).get();
    }
    assertThat(seen).containsExactly("nobody", "nobody", "grace", "nobody");
  }

  /** The JVM forgets a thread's bindings when its stack overflows, and finds them again later. */
  @Test
  void bindingsOutlastAStackOverflow() {
    as(
        "ada",
        () ->
            inAGroup(
                () -> {
                  overflow();
                  inAGroup(this::look);
                  look();
                }));
    assertThat(seen).containsExactly("ada", "ada");
  }

  private static void overflow() {
    try {
      descend();
    } catch (StackOverflowError expected) {
      // The test is about what comes afterwards.
    }
  }

  @SuppressWarnings("InfiniteRecursion") // It is meant to overflow.
  private static void descend() {
    descend();
  }
}
