package dev.heddle.internal.agent.patch;

import static java.lang.invoke.MethodType.methodType;

import dev.heddle.internal.jdk.Bridge;
import dev.heddle.internal.jdk.Release;
import dev.heddle.internal.poll.JdkDescriptors;
import dev.heddle.internal.poll.Poller;
import dev.heddle.internal.poll.SocketPoller;
import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.internal.sched.Timers;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.function.BooleanSupplier;

/** Moves the waits of the JDK's sockets, pipes and selectors into the global scheduler's poller. */
public final class SocketPatches {
  private SocketPatches() {}

  /**
   * Only the last patch makes anything wait here, and the others do nothing alone, so if any patch
   * fails the whole group is off. A wait without the news of each close would leave a stale
   * registration behind, and hang the next socket to get that number.
   */
  public static void apply(Bridge bridge, Patcher patcher) throws ReflectiveOperationException {
    var lookup = MethodHandles.lookup();
    var transfer = methodType(int.class, int.class, byte[].class, int.class, int.class);
    bridge.connectSockets(
        lookup.findStatic(
            Waits.class,
            "await",
            methodType(void.class, int.class, boolean.class, long.class, BooleanSupplier.class)),
        lookup.findStatic(
            JdkDescriptors.class, "wake", methodType(void.class, int.class, boolean.class)),
        lookup.findStatic(JdkDescriptors.class, "forget", methodType(void.class, int.class)),
        lookup.findStatic(
            JdkDescriptors.class, "isRegistered", methodType(boolean.class, int.class)),
        lookup.findStatic(JdkDescriptors.class, "receive", transfer),
        lookup.findStatic(JdkDescriptors.class, "send", transfer));
    patcher.apply(Release.CURRENT.socketPatches(), false);
  }

  /** Initialised by the first wait, which is also what opens the poller. */
  private static final class Waits {
    private static final JdkDescriptors DESCRIPTORS = new JdkDescriptors(Waits::lease);

    private static Poller lease() throws IOException {
      return SchedulerCore.global().leasePoller(() -> SocketPoller.open(true, Timers::start));
    }

    @SuppressWarnings("UnusedMethod") // Called through a handle.
    static void await(int descriptor, boolean write, long nanos, BooleanSupplier isOpen)
        throws IOException {
      DESCRIPTORS.await(descriptor, write, nanos, isOpen);
    }
  }
}
