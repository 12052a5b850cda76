package dev.heddle.internal.jdk;

import java.lang.invoke.MethodHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What differs between the releases of the JDK that Heddle knows. Each subclass serves from the
 * release in its name until the next one. Making an adapter touches no internal.
 */
public abstract class Release {
  private static final int FEATURE = Runtime.version().feature();

  /**
   * The adapter for this JVM. Where there is a {@link #refusal}, its internals must not be used.
   */
  @SuppressWarnings("ClassInitializationDeadlock") // Nothing else initialises a subclass.
  public static final Release CURRENT =
      FEATURE < 25 ? new Jdk21() : FEATURE < 27 ? new Jdk25() : new Jdk27();

  Release() {}

  /** Why Heddle cannot run goroutines in this JVM, or null if it can. */
  public static @Nullable String refusal() {
    return refusal(FEATURE, System.getProperty("java.security.manager", "disallow"));
  }

  static @Nullable String refusal(int feature, String securityManager) {
    if (feature != 21 && (feature < 25 || feature > 28)) {
      return "this is JDK " + feature + ", and Heddle knows 21 and 25 to 28";
    }
    return securityManager.equals("disallow")
        ? null
        : "java.security.manager is set, and a security manager could stop Heddle's threads";
  }

  /** Whether a system call can be given memory in the heap, which the epoll back end needs. */
  public abstract boolean passesHeapToNativeCode();

  /** Whether suspending a virtual thread through JVMTI is safe from deadlock. */
  public abstract boolean suspendsSafely();

  /** Whether a virtual thread keeps its carrier while it holds or awaits a monitor. */
  public abstract boolean monitorsPin();

  /** Whether the JVM survives reading the monitors of a virtual thread that mounts or unmounts. */
  boolean readsMonitorsInAnyState() {
    return false;
  }

  /**
   * Whether a virtual thread's timeouts go to its own scheduler, and are kept in its fields. If
   * not, they all go to the executor in {@code VirtualThread.UNPARKER}.
   */
  public abstract boolean schedulersKeepTimeouts();

  /** The patches without which the scheduler must not be replaced. All are in one class. */
  public abstract List<Patch> schedulerPatches();

  /** Patches that only make a hand-off quicker. Those of each class apply without the others. */
  public abstract List<Patch> optionalPatches();

  /**
   * The patches that move socket waits to Heddle's epoll. Only those of the last class make
   * anything wait there, and the others do nothing without them.
   */
  public abstract List<Patch> socketPatches();

  /** The method, of type {@code (Thread)void}, that pins or unpins the calling virtual thread. */
  abstract MethodHandle pinning(boolean pin);

  /** The method of {@link Thread} that reads a mounted thread's stack and leaves it as it is. */
  abstract String stackReader();

  /** The native method of {@link Thread} that sleeps for some nanoseconds. */
  abstract String sleeper();
}
