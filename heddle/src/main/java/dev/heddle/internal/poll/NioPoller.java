package dev.heddle.internal.poll;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/**
 * The portable poller, on a {@link Selector}.
 *
 * <p>A virtual thread may be unmounted while it holds or queues on one of the selector's monitors,
 * and a carrier that polls must not wait for it. So only the polling thread registers, changes and
 * closes what the selector knows; others ask it to through {@link #request}.
 */
final class NioPoller extends SocketPoller {
  final Selector selector = Selector.open();
  private final Queue<NioSocket> requests = new ConcurrentLinkedQueue<>();

  // Only the polling thread uses these.
  private final List<SelectionKey> selected = new ArrayList<>();
  private final List<NioSocket> closing = new ArrayList<>();
  private final Consumer<SelectionKey> collector = selected::add;

  NioPoller(ObjLongConsumer<Timer> timers) throws IOException {
    super(timers);
  }

  @Override
  public Socket openSocket(Socket.Kind kind, StandardProtocolFamily family) throws IOException {
    return NioSocket.open(this, kind, family);
  }

  /** Has the polling thread bring the selector up to date with {@code socket}. */
  void request(NioSocket socket) {
    requests.add(socket);
    wakeUp();
  }

  @Override
  boolean collect(long timeoutNanos) {
    for (NioSocket socket; (socket = requests.poll()) != null; ) {
      if (socket.update()) {
        closing.add(socket);
      }
    }
    long millis = TimeUnit.NANOSECONDS.toMillis(timeoutNanos);
    try {
      if (millis == 0 || !closing.isEmpty() || !selected.isEmpty()) {
        selector.selectNow(collector);
      } else {
        selector.select(collector, timeoutNanos == Long.MAX_VALUE ? 0 : millis);
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    // The selection has closed the descriptors of the channels that were closed before it.
    for (NioSocket socket : closing) {
      socket.destroyed();
    }
    closing.clear();
    return !selected.isEmpty();
  }

  @Override
  public void claim(EventBatch batch) {
    for (SelectionKey key : selected) {
      batch.noteWoken(((NioSocket) key.attachment()).onSelected(key));
    }
    selected.clear();
  }

  @Override
  boolean isPrecise() {
    return false;
  }

  @Override
  void endWait() {
    JdkThreads.pin();
    try {
      selector.wakeup();
    } finally {
      JdkThreads.unpin();
    }
  }

  @Override
  protected void dispose() {
    try {
      selector.close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
