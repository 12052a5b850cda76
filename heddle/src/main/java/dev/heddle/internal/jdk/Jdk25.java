package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.List;

/** JDK 25 and 26. */
class Jdk25 extends Release {
  static final String POLLER = "sun.nio.ch.Poller";
  private static final String BLOCKER = "jdk.internal.misc.Blocker";
  private static final String SOCKET = "sun.nio.ch.NioSocketImpl";
  private static final String DESCRIPTOR = "Ljava/io/FileDescriptor;";
  private static final String TRANSFER = "(" + DESCRIPTOR + "[BII)I";

  @Override
  public boolean passesHeapToNativeCode() {
    return true;
  }

  @Override
  public boolean suspendsSafely() {
    return true;
  }

  @Override
  public boolean monitorsPin() {
    return false;
  }

  @Override
  public boolean schedulersKeepTimeouts() {
    return true;
  }

  @Override
  public List<Patch> schedulerPatches() {
    return List.of(
        Patch.forward(BLOCKER, "begin()Z", "begin"), Patch.forward(BLOCKER, "end(Z)V", "end"));
  }

  @Override
  public List<Patch> optionalPatches() {
    return List.of();
  }

  @Override
  public List<Patch> socketPatches() {
    var patches = new ArrayList<Patch>();
    patches.add(Patch.prefix("sun.nio.ch.UnixDispatcher", "close(" + DESCRIPTOR + ")V", "forget"));
    patches.add(
        Patch.prefix(
            "sun.nio.ch.DatagramDispatcher", "dup(" + DESCRIPTOR + DESCRIPTOR + ")V", "forget"));
    patches.add(Patch.redirect(SOCKET, "implRead([BIIJ)I", "tryRead" + TRANSFER, "tryRead"));
    patches.add(Patch.redirect(SOCKET, "implWrite([BII)I", "tryWrite" + TRANSFER, "tryWrite"));
    patches.add(Patch.forward(POLLER, "poll(IIJLjava/util/function/BooleanSupplier;)V", "poll"));
    patches.add(Patch.forward(POLLER, "pollSelector(IJ)V", "pollSelector"));
    patches.addAll(pollerPatches());
    return patches;
  }

  /** The patches that keep the JDK's pollers from starting, and that pass on its wake-ups. */
  List<Patch> pollerPatches() {
    return List.of(
        Patch.drop(POLLER, "<clinit>()V", "start()V"),
        Patch.forward(POLLER, "stopPoll(II)V", "stopPoll"));
  }

  @Override
  MethodHandle pinning(boolean pin) {
    String name = pin ? "disableSuspendAndPreempt" : "enableSuspendAndPreempt";
    return Internals.method(Internals.type("java.lang.VirtualThread"), name, methodType(void.class))
        .asType(methodType(void.class, Thread.class));
  }

  @Override
  String stackReader() {
    return "asyncGetStackTrace";
  }

  @Override
  String sleeper() {
    return "sleepNanos0";
  }
}
