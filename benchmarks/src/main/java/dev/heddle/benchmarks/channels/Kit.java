package dev.heddle.benchmarks.channels;

import com.softwaremill.jox.Channel;
import com.softwaremill.jox.SelectClause;
import dev.heddle.Alarm;
import dev.heddle.Chan;
import dev.heddle.Go;
import dev.heddle.ReceiveOp;
import dev.heddle.Select;
import dev.heddle.Task;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;

/**
 * One library's channels, threads and timers, so that each workload is written once. A process
 * loads one kit, so these calls are all inlined.
 *
 * @param <C> its channel
 */
abstract class Kit<C> {
  abstract C channel(int capacity);

  abstract void send(C channel, Long value) throws InterruptedException;

  abstract Long receive(C channel) throws InterruptedException;

  /** Receives with a timeout that does not expire. */
  Long receive(C channel, Duration timeout) throws Exception {
    throw new UnsupportedOperationException("this library has no timed receive");
  }

  /** Receives from whichever channel is ready, each time it is called. */
  Callable<Long> selector(List<C> channels) {
    throw new UnsupportedOperationException("this library has no select");
  }

  void spawn(Task task) {
    Thread.startVirtualThread(() -> runOrExit(task));
  }

  /** Runs {@code task} in a thread of its own after {@code delay}. Returns what cancels it. */
  Runnable schedule(Duration delay, Task task) {
    Future<?> timer =
        ForkJoinPool.commonPool()
            .schedule(() -> spawn(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    return () -> timer.cancel(false);
  }

  static void runOrExit(Task task) {
    try {
      task.run();
    } catch (Exception failure) {
      System.err.println("the workload failed: " + failure);
      System.exit(1);
    }
  }

  static Kit<?> named(String name) {
    return switch (name) {
      case "Heddle" -> new Heddle();
      case "JDK" -> new Jdk();
      case "Jox" -> new Jox();
      default -> throw new IllegalArgumentException("no kit named " + name);
    };
  }

  private static final class Heddle extends Kit<Chan<Long>> {
    @Override
    Chan<Long> channel(int capacity) {
      return Chan.buffered(capacity);
    }

    @Override
    void send(Chan<Long> channel, Long value) throws InterruptedException {
      channel.send(value);
    }

    @Override
    Long receive(Chan<Long> channel) throws InterruptedException {
      return Objects.requireNonNull(channel.receive());
    }

    @Override
    Long receive(Chan<Long> channel, Duration timeout) throws Exception {
      return Objects.requireNonNull(channel.receive(timeout));
    }

    @Override
    Callable<Long> selector(List<Chan<Long>> channels) {
      var ops = channels.stream().map(Chan::receiving).toArray(ReceiveOp<?>[]::new);
      return () -> (Long) ((ReceiveOp<?>) Select.await(ops)).value();
    }

    @Override
    void spawn(Task task) {
      Go.go(task);
    }

    @Override
    Runnable schedule(Duration delay, Task task) {
      return Alarm.after(delay, task)::stop;
    }
  }

  private static final class Jdk extends Kit<BlockingQueue<Long>> {
    @Override
    BlockingQueue<Long> channel(int capacity) {
      return capacity == 0 ? new SynchronousQueue<>() : new ArrayBlockingQueue<>(capacity);
    }

    @Override
    void send(BlockingQueue<Long> channel, Long value) throws InterruptedException {
      channel.put(value);
    }

    @Override
    Long receive(BlockingQueue<Long> channel) throws InterruptedException {
      return channel.take();
    }

    @Override
    Long receive(BlockingQueue<Long> channel, Duration timeout) throws InterruptedException {
      return Objects.requireNonNull(channel.poll(timeout.toNanos(), TimeUnit.NANOSECONDS));
    }
  }

  private static final class Jox extends Kit<Channel<Long>> {
    @Override
    Channel<Long> channel(int capacity) {
      return capacity == 0 ? Channel.newRendezvousChannel() : Channel.newBufferedChannel(capacity);
    }

    @Override
    void send(Channel<Long> channel, Long value) throws InterruptedException {
      channel.send(value);
    }

    @Override
    Long receive(Channel<Long> channel) throws InterruptedException {
      return channel.receive();
    }

    @Override
    @SuppressWarnings("unchecked") // Every clause receives a Long.
    Callable<Long> selector(List<Channel<Long>> channels) {
      SelectClause<Long>[] clauses =
          channels.stream().map(Channel::receiveClause).toArray(SelectClause[]::new);
      return () -> com.softwaremill.jox.Select.select(clauses);
    }
  }
}
