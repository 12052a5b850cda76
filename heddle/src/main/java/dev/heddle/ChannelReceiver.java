package dev.heddle;

import dev.heddle.internal.timer.Clock;
import java.time.Duration;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The typed receiving end of a {@link Channel}. */
@SuppressWarnings("unchecked") // Each subclass puts nothing but T into its channel.
abstract class ChannelReceiver<T> implements Receiver<T> {
  final Channel channel;

  ChannelReceiver(Channel channel) {
    this.channel = channel;
  }

  @Override
  public @Nullable T receive() throws InterruptedException {
    return (T) channel.receive(Clock.NEVER);
  }

  @Override
  public @Nullable T receive(Duration timeout) throws InterruptedException, TimeoutException {
    Object value = channel.receive(Wait.nanos(timeout));
    if (value == Channel.NOTHING) {
      throw new TimeoutException("nothing was received within " + timeout);
    }
    return (T) value;
  }

  @Override
  public @Nullable T tryReceive() {
    Object value = channel.poll();
    return value == Channel.NOTHING ? null : (T) value;
  }

  @Override
  public boolean isDrained() {
    return channel.isClosed() && channel.size() == 0;
  }

  @Override
  public ReceiveOp<T> receiving() {
    return new ReceiveOp<>(channel);
  }

  @Override
  public Iterator<T> iterator() {
    return new Iterator<>() {
      private @Nullable T taken;

      @Override
      public boolean hasNext() {
        try {
          if (taken == null) {
            taken = receive();
          }
          return taken != null;
        } catch (InterruptedException interrupt) {
          Thread.currentThread().interrupt();
          var cancelled = new CancellationException("interrupted while iterating over a channel");
          cancelled.initCause(interrupt);
          throw cancelled;
        }
      }

      @Override
      public T next() {
        if (!hasNext()) {
          throw new NoSuchElementException("the channel is drained");
        }
        T value = Objects.requireNonNull(taken);
        taken = null;
        return value;
      }
    };
  }

  @Override
  public String toString() {
    return channel.toString();
  }
}
