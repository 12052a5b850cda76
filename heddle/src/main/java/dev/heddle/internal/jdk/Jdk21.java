package dev.heddle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;

/** JDK 21, which keeps its own socket poller. */
final class Jdk21 extends Release {
  private static final String RESOLVER = "java.net.InetAddress$PlatformResolver";
  private static final String FILE = "sun.nio.ch.FileChannelImpl";

  /** Each class and method that is sure to block for long. */
  private static final String[][] BLOCKING = {
    {"java.lang.Object", "wait(J)V"},
    {"java.io.FileDescriptor", "sync()V"},
    {FILE, "force(Z)V"},
    {FILE, "lock(JJZ)Ljava/nio/channels/FileLock;"},
    {RESOLVER, "lookupByAddress([B)Ljava/lang/String;"},
    {
      RESOLVER,
      "lookupByName(Ljava/lang/String;Ljava/net/spi/InetAddressResolver$LookupPolicy;)"
          + "Ljava/util/stream/Stream;"
    }
  };

  @Override
  public boolean passesHeapToNativeCode() {
    return false;
  }

  /** A suspension that races an interrupt, or a look at the thread's state, deadlocks. */
  @Override
  public boolean suspendsSafely() {
    return false;
  }

  @Override
  public boolean monitorsPin() {
    return true;
  }

  @Override
  public boolean schedulersKeepTimeouts() {
    return false;
  }

  @Override
  public List<Patch> schedulerPatches() {
    return List.of();
  }

  /**
   * {@code Blocker} surrounds every operation on a file here, and most take microseconds. So it is
   * left alone, and only some of its callers are patched.
   */
  @Override
  public List<Patch> optionalPatches() {
    var patches = new ArrayList<Patch>();
    for (String[] place : BLOCKING) {
      redirectBlocker(patches, place[0], place[1], "begin()J");
    }
    redirectBlocker(
        patches,
        "sun.nio.ch.EPollSelectorImpl",
        "doSelect(Ljava/util/function/Consumer;J)I",
        "begin(Z)J");
    return patches;
  }

  private static void redirectBlocker(List<Patch> into, String owner, String method, String begin) {
    into.add(Patch.redirect(owner, method, begin, "beginWithToken"));
    into.add(Patch.redirect(owner, method, "end(J)V", "endWithToken"));
  }

  @Override
  public List<Patch> socketPatches() {
    return List.of();
  }

  @Override
  MethodHandle pinning(boolean pin) {
    Class<?> continuation = Internals.type("jdk.internal.vm.Continuation");
    return MethodHandles.dropArguments(
        Internals.function(continuation, pin ? "pin" : "unpin", methodType(void.class)),
        0,
        Thread.class);
  }

  @Override
  String stackReader() {
    return "asyncGetStackTrace";
  }

  @Override
  String sleeper() {
    return "sleep0";
  }
}
