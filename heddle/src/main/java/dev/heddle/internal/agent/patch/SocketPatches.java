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
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;

/** Moves the waits of the JDK's sockets, pipes and selectors into the global scheduler's poller. */
public final class SocketPatches implements IntConsumer, IntPredicate, IntFunction<MethodHandle> {
  private SocketPatches() {}

  /**
   * Applies the group, or throws. Only the last patch makes anything wait here, and the others do
   * nothing alone, so if any patch fails the whole group is off. A wait that did not hear of each
   * close would leave a stale registration behind, and hang the next socket to get that number.
   */
  public static void apply(Bridge bridge, Patcher patcher) {
    var hooks = new SocketPatches();
    bridge.connectSockets(hooks, hooks, hooks);
    patcher.apply(Release.CURRENT.socketPatches(), false);
  }

  @Override
  public void accept(int descriptor) {
    JdkDescriptors.forget(descriptor);
  }

  @Override
  public boolean test(int descriptor) {
    return JdkDescriptors.isRegistered(descriptor);
  }

  @Override
  public MethodHandle apply(int hook) {
    var lookup = MethodHandles.lookup();
    var await = methodType(void.class, int.class, boolean.class, long.class, BooleanSupplier.class);
    var transfer = methodType(int.class, int.class, byte[].class, int.class, int.class);
    try {
      return switch (hook) {
        case 0 -> lookup.findStatic(Waits.class, "await", await);
        case 1 -> lookup.findStatic(JdkDescriptors.class, "wake", await.dropParameterTypes(2, 4));
        default ->
            lookup.findStatic(JdkDescriptors.class, hook == 2 ? "receive" : "send", transfer);
      };
    } catch (ReflectiveOperationException missing) {
      throw new LinkageError(missing.getMessage(), missing);
    }
  }

  /** The descriptors that wait. The first wait initialises this class, and opens the poller. */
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
