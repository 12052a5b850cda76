package dev.heddle;

import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeoutException;

/**
 * A channel: a first-in, first-out conduit between any threads, which serves those who wait in the
 * order they came. What a thread did before a send is visible to the thread that receives the
 * value.
 *
 * <p>As with the JDK's queues, a method that can wait throws {@link InterruptedException} at once
 * if the caller is already interrupted. When an interrupt and a transfer race and the transfer
 * wins, the method returns and the interrupt flag stays set.
 *
 * @param <T> what it carries, never null
 */
public final class Chan<T> extends ChannelReceiver<T> implements Sender<T>, Receiver<T> {
  private Chan(int capacity) {
    super(new Channel(capacity));
  }

  /** A channel on which each send waits for its receiver. */
  public static <T> Chan<T> unbuffered() {
    return new Chan<>(0);
  }

  /**
   * A channel that holds up to {@code capacity} values. Its memory follows what it holds, so {@link
   * Integer#MAX_VALUE} serves for no limit.
   */
  public static <T> Chan<T> buffered(int capacity) {
    if (capacity < 0) {
      throw new IllegalArgumentException("a channel's capacity cannot be negative: " + capacity);
    }
    return new Chan<>(capacity);
  }

  @Override
  public void send(T value) throws InterruptedException {
    channel.send(checked(value), Clock.NEVER);
  }

  @Override
  public void send(T value, Duration timeout) throws InterruptedException, TimeoutException {
    if (!channel.send(checked(value), Wait.nanos(timeout))) {
      throw new TimeoutException("the value was not taken within " + timeout);
    }
  }

  @Override
  public boolean trySend(T value) {
    return channel.offer(checked(value));
  }

  @Override
  public Op sending(T value) {
    return Op.send(channel, checked(value));
  }

  @Override
  public void close() {
    channel.close();
  }

  /** Whether the channel is closed. It may still hold values: see {@link #isDrained}. */
  public boolean isClosed() {
    return channel.isClosed();
  }

  /** The number of values in the buffer. */
  public int size() {
    return channel.size();
  }

  /** The most values that the buffer holds, which is 0 for an unbuffered channel. */
  public int capacity() {
    return channel.capacity;
  }

  private static Object checked(Object value) {
    return Objects.requireNonNull(value, "a channel cannot carry null");
  }
}
