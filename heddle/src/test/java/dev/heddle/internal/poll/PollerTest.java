package dev.heddle.internal.poll;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.internal.sched.Timers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract between a poller and the scheduler, with the test in the scheduler's place. */
@ParameterizedClass(name = "epoll = {0}")
@ValueSource(booleans = {true, false})
final class PollerTest {
  @Parameter boolean epoll;
  private SocketPoller poller;

  @BeforeEach
  void open() throws IOException {
    poller = SocketPoller.open(epoll, Timers::start);
  }

  @AfterEach
  void shut() {
    assertThat(poller.shutIfUnused()).isTrue();
    assertThat(poller.tryLease()).isFalse();
    poller.wakeUp();
  }

  @Test
  void aWakeUpEndsAnEndlessWaitWhetherItComesBeforeOrDuring() throws Exception {
    for (int round = 0; round < 500; round++) {
      var woken = new AtomicBoolean();
      Thread waker =
          Thread.ofPlatform()
              .start(
                  () -> {
                    woken.set(true);
                    poller.wakeUp();
                  });
      while (!woken.get()) {
        assertThat(poller.await(Long.MAX_VALUE)).isFalse();
      }
      waker.join();
    }
  }

  @Test
  void aPollThatDoesNotWaitLeavesTheWakeUpForOneThatDoes() {
    poller.wakeUp();
    assertThat(poller.await(0)).isFalse();
    assertThat(poller.await(Long.MAX_VALUE)).isFalse();
  }

  @Test
  void aTimedWaitWaits() {
    int polls = 0;
    for (long end = System.nanoTime() + 30_500_000, left; (left = end - System.nanoTime()) > 0; ) {
      poller.await(left);
      polls++;
    }
    assertThat(polls).isLessThan(40);
  }

  @Test
  void aWakeUpThatThrowsLosesNoOtherEventOfItsPoll() throws Exception {
    var woken = new AtomicInteger();
    var sockets = new ArrayList<Socket>();
    for (int index = 0; index < 3; index++) {
      assertThat(poller.tryLease()).isTrue();
      var socket = poller.openSocket(Socket.Kind.DATAGRAM, StandardProtocolFamily.INET);
      sockets.add(socket);
      socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      Runnable failing =
          () -> {
            woken.incrementAndGet();
            throw new StackOverflowError();
          };
      assertThat(socket.watch(failing)).isTrue();
      assertThat(socket.sendTo(ByteBuffer.allocate(1), socket.localAddress())).isTrue();
    }
    for (int poll = 0; poll < 100 && woken.get() < sockets.size(); poll++) {
      if (poller.await(10_000_000)) {
        var batch = new EventBatch();
        var unused =
            catchThrowable(
                () -> {
                  poller.claim(batch);
                  batch.dispatch();
                });
      }
    }
    sockets.forEach(Socket::close);
    poller.await(1); // A selector lets go of closed channels as it polls.
    assertThat(woken).hasValue(sockets.size());
  }

  @Test
  void aSocketKeepsThePollerOpenUntilItsLastUserLeaves() throws Exception {
    assertThat(poller.tryLease()).isTrue();
    var socket = poller.openSocket(Socket.Kind.LISTENER, StandardProtocolFamily.INET);
    assertThat(socket.retain()).isTrue();
    assertThat(socket.close()).isTrue();
    assertThat(socket.retain()).isFalse();
    assertThat(poller.shutIfUnused()).isFalse();
    socket.release();
    assertThat(poller.leases()).isZero();
  }
}
