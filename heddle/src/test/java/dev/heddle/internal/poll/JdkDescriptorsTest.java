package dev.heddle.internal.poll;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.os.Syscall;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Timers;
import dev.heddle.testing.Await;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An event descriptor stands in for one of the JDK's sockets. */
final class JdkDescriptorsTest {
  private final SchedulerCore core =
      new SchedulerCore(SchedulerCore.defaultSettings().withProcs(2));
  private final JdkDescriptors descriptors =
      new JdkDescriptors(() -> core.leasePoller(() -> SocketPoller.open(true, Timers::start)));
  private int descriptor = open();

  private static int open() {
    return Syscall.EVENTFD2.call(0, Syscall.NON_BLOCKING | Syscall.CLOSE_ON_EXEC);
  }

  private void closeDescriptor() {
    JdkDescriptors.forget(descriptor);
    Syscall.CLOSE.call(descriptor, 0);
  }

  @AfterEach
  void close() {
    closeDescriptor();
    assertThat(core.snapshot().descriptors()).isZero();
    core.close();
  }

  private Thread parked() throws Exception {
    Thread waiter =
        core.start(
            null,
            () -> {
              try {
                descriptors.await(descriptor, false, 0, () -> true);
              } catch (IOException failure) {
                throw new UncheckedIOException(failure);
              }
            });
    Await.until(
        "it parks", () -> String.valueOf(LockSupport.getBlocker(waiter)).contains("socket"));
    return waiter;
  }

  private void causeEvent() {
    Syscall.WRITE.call(descriptor, MemorySegment.ofArray(new long[] {1}), Syscall.word(8));
  }

  /** Whether the kernel lists the descriptor in any epoll instance. */
  private boolean isWatched() {
    for (File file : new File("/proc/self/fdinfo").listFiles()) {
      try {
        if (Files.readString(file.toPath()).matches("(?s).*tfd: +" + descriptor + " .*")) {
          return true;
        }
      } catch (IOException closed) {
        // It watches nothing.
      }
    }
    return false;
  }

  @Test
  void eventsThatNobodyTakesEndTheWatchUntilTheNextWait() throws Exception {
    Thread first = parked();
    assertThat(isWatched()).isTrue();
    causeEvent();
    first.join();
    for (int round = 0; round < 5; round++) {
      Await.until(
          "it is not watched",
          () -> {
            causeEvent();
            return !isWatched();
          });
      // The first wait takes the old readiness, and the second needs a new event.
      descriptors.await(descriptor, false, 0, () -> true);
      descriptors.await(descriptor, false, 0, () -> true);
      assertThat(isWatched()).isTrue();
    }
  }

  @Test
  void inputEndsAWaitEachTimeTheNumberIsReused() throws Exception {
    for (int round = 0; round < 50; round++) {
      Thread waiter = parked();
      assertThat(core.snapshot().descriptors()).isOne();
      causeEvent();
      waiter.join();
      closeDescriptor();
      descriptor = open();
    }
  }

  @Test
  void aWakeAnInterruptAndForgettingEachEndAWait() throws Exception {
    Thread woken = parked();
    JdkDescriptors.wake(descriptor, true);
    assertThat(woken.join(Duration.ofMillis(10))).isFalse();
    JdkDescriptors.wake(descriptor, false);
    woken.join();
    Thread interrupted = parked();
    interrupted.interrupt();
    interrupted.join();
    assertThat(interrupted.isInterrupted()).isTrue();
    Thread forgotten = parked();
    JdkDescriptors.forget(descriptor);
    forgotten.join();
  }

  @Test
  void aClosedChannelOrATimeoutEndsAWaitAndUnknownNumbersAreIgnored() throws Exception {
    descriptors.await(descriptor, false, 0, () -> false);
    descriptors.await(descriptor, false, 1_000_000, () -> true);
    descriptors.await(descriptor, true, 0, () -> true);
    JdkDescriptors.forget(-1);
    JdkDescriptors.wake(Integer.MAX_VALUE, false);
    assertThat(core.snapshot().descriptors()).isOne();
  }
}
