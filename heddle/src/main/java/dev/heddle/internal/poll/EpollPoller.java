package dev.heddle.internal.poll;

import dev.heddle.internal.os.Epoll;
import dev.heddle.internal.timer.Timer;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.util.function.ObjLongConsumer;

/** The Linux poller: one edge-triggered registration for each descriptor that has ever waited. */
final class EpollPoller extends SocketPoller {
  private static final int FAILED = Epoll.ERROR | Epoll.HANG_UP;

  final Epoll epoll = new Epoll();

  /** The number of events collected and not dispatched. Written by the polling thread. */
  private int collected;

  EpollPoller(ObjLongConsumer<Timer> timers) throws IOException {
    super(timers);
  }

  /** Signals the slots that an event concerns. */
  void signal(int flags, PollSlot reading, PollSlot writing) {
    boolean input = (flags & (Epoll.IN | Epoll.READ_HANG_UP | FAILED)) != 0;
    signal(reading, input, writing, (flags & (Epoll.OUT | FAILED)) != 0);
  }

  @Override
  public Socket openSocket(Socket.Kind kind, StandardProtocolFamily family) throws IOException {
    return EpollSocket.open(this, kind, family);
  }

  @Override
  boolean collect(long timeoutNanos) {
    int count = epoll.await(timeoutNanos);
    collected = count;
    return count > 1 || (count == 1 && DescriptorTable.get(epoll.descriptor(0)) != null);
  }

  @Override
  void signalCollected() {
    int count = collected;
    collected = 0;
    for (int index = 0; index < count; index++) {
      DescriptorTable.Entry entry = DescriptorTable.get(epoll.descriptor(index));
      if (entry != null) {
        entry.onEvent(epoll.flags(index));
      }
    }
  }

  @Override
  boolean isPrecise() {
    return epoll.isPrecise();
  }

  @Override
  void interruptWait() {
    epoll.interrupt();
  }

  @Override
  protected void dispose() {
    epoll.close();
  }
}
