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

  // How many events the last poll gave, and how many have been passed on. The polling thread's.
  private int collected;
  private int signalled;

  @SuppressWarnings("UnusedVariable") // Keeps the reads that make it from being compiled away.
  private int prefetched;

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
  public boolean peek() {
    return collect(0);
  }

  @Override
  boolean collect(long timeoutNanos) {
    if (signalled < collected) {
      return true; // After a peek, or a wake-up that threw. The kernel reports no event twice.
    }
    int count = epoll.await(timeoutNanos);
    boolean found = count > 1 || (count == 1 && DescriptorTable.get(epoll.descriptor(0)) != null);
    signalled = 0;
    collected = found ? count : 0;
    return found;
  }

  @Override
  void signalCollected() {
    if (collected - signalled > 1) {
      prefetch();
    }
    while (signalled < collected) {
      int index = signalled++;
      DescriptorTable.Entry entry = DescriptorTable.get(epoll.descriptor(index));
      if (entry != null) {
        entry.onEvent(epoll.flags(index));
      }
    }
  }

  private void prefetch() {
    int sum = 0;
    for (int index = signalled; index < collected; index++) {
      DescriptorTable.Entry entry = DescriptorTable.get(epoll.descriptor(index));
      sum += entry == null ? 0 : entry.prefetch();
    }
    prefetched = sum;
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
