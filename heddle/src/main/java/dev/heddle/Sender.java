package dev.heddle;

import java.time.Duration;
import java.util.concurrent.TimeoutException;

/**
 * The sending end of a channel. A send that returns has delivered its value, and one that throws
 * has not.
 *
 * @param <T> what is sent, never null
 */
public interface Sender<T> {
  /**
   * Sends {@code value}, waiting for a receiver or for room in the buffer.
   *
   * @throws ChanClosedException if the channel is closed, or closes during the wait
   * @throws InterruptedException if the caller is interrupted before the value is taken
   */
  void send(T value) throws InterruptedException;

  /**
   * As {@link #send(Object)}, waiting no longer than {@code timeout}.
   *
   * @throws TimeoutException if the value was not taken in time
   */
  void send(T value, Duration timeout) throws InterruptedException, TimeoutException;

  /**
   * Sends {@code value} if that takes no waiting, and returns whether it did.
   *
   * @throws ChanClosedException if the channel is closed
   */
  boolean trySend(T value);

  /**
   * Ends sending. Buffered values can still be received, and waiting senders fail. Closing again
   * does nothing.
   */
  void close();

  /**
   * A {@link Select} case that sends {@code value} each time it is chosen. On a closed channel it
   * is ready, and choosing it throws {@link ChanClosedException}.
   */
  Op sending(T value);
}
