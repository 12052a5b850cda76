package dev.heddle.internal.poll;

import dev.heddle.internal.os.Epoll;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The Linux poller: one edge-triggered registration for each descriptor that has ever waited. */
final class EpollPoller extends SocketPoller {
  private static final int FAILED = Epoll.ERROR | Epoll.HANG_UP;

  final Epoll epoll = new Epoll();

  /**
   * How many events the last poll gave that are yet to be claimed. Only the polling thread uses it.
   */
  private int collected;

  EpollPoller(ObjLongConsumer<Timer> timers) throws IOException {
    super(timers);
  }

  /** Signals the slots that an event concerns. Returns the reading one if that woke somebody. */
  static @Nullable PollSlot signal(int flags, PollSlot reading, PollSlot writing) {
    boolean input = (flags & (Epoll.IN | Epoll.READ_HANG_UP | FAILED)) != 0;
    return signal(reading, input, writing, (flags & (Epoll.OUT | FAILED)) != 0);
  }

  @Override
  public Socket openSocket(Socket.Kind kind, StandardProtocolFamily family) throws IOException {
    return EpollSocket.open(this, kind, family);
  }

  @Override
  public boolean peek() {
    return collect(0);
  }

  @Override
  public boolean hasEvents() {
    return epoll.hasEvents();
  }

  @Override
  boolean collect(long timeoutNanos) {
    if (collected > 0) {
      return true; // A peek found them, and the kernel reports no event twice.
    }
    int count = epoll.await(timeoutNanos);
    boolean found = count > 1 || (count == 1 && DescriptorTable.get(epoll.descriptor(0)) != null);
    collected = found ? count : 0;
    return found;
  }

  @Override
  public void claim(EventBatch batch) {
    for (int index = 0; index < collected; index++) {
      batch.add(epoll.descriptor(index), epoll.flags(index));
    }
    collected = 0;
  }

  @Override
  boolean isPrecise() {
    return epoll.isPrecise();
  }

  @Override
  void endWait() {
    epoll.wakeUp();
  }

  @Override
  protected void dispose() {
    epoll.close();
  }
}
