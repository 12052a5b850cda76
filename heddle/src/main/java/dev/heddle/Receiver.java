package dev.heddle;

import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of a channel. A receive that throws has taken nothing.
 *
 * @param <T> what is received
 */
public interface Receiver<T> extends Iterable<T> {
  /**
   * Waits for the next value. Returns null once the channel is closed and drained.
   *
   * @throws InterruptedException if the caller is interrupted before it is given a value
   */
  @Nullable T receive() throws InterruptedException;

  /**
   * As {@link #receive()}, waiting no longer than {@code timeout}.
   *
   * @throws TimeoutException if no value came in time
   */
  @Nullable T receive(Duration timeout) throws InterruptedException, TimeoutException;

  /** The next value if that takes no waiting, or else null. */
  @Nullable T tryReceive();

  /** Whether the channel is closed and empty, which it then stays. */
  boolean isDrained();

  /**
   * A {@link Select} case that receives. It is ready when a value is, or the channel is drained.
   */
  ReceiveOp<T> receiving();

  /**
   * Receives until the channel is drained. It is {@code hasNext} that waits and takes the value. If
   * interrupted, it throws {@link CancellationException} and leaves the interrupt flag set.
   */
  @Override
  Iterator<T> iterator();
}
