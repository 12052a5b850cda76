package dev.heddle.internal.sched;

import dev.heddle.internal.jdk.JdkThreads;
import dev.heddle.internal.os.CallingThread;
import org.jspecify.annotations.Nullable;

/** A daemon thread of Heddle's own, which inherits nothing from whoever happened to start it. */
public class RuntimeThread extends CallingThread {
  /** Apart from any group that the program may interrupt. */
  private static final ThreadGroup GROUP = new ThreadGroup(rootGroup(), "heddle");

  private final @Nullable SchedulerCore served;

  /** An unstarted thread that serves no scheduler. */
  public RuntimeThread(String name, Runnable body) {
    this(null, name, body);
  }

  RuntimeThread(@Nullable SchedulerCore served, String name, @Nullable Runnable body) {
    super(GROUP, body, name);
    this.served = served;
    setDaemon(true);
    setPriority(NORM_PRIORITY);
    setContextClassLoader(ClassLoader.getSystemClassLoader());
  }

  /** The scheduler whose worker or sysmon is beneath the caller, if any. */
  static @Nullable SchedulerCore servedByCarrier() {
    return JdkThreads.carrier() instanceof RuntimeThread thread ? thread.served : null;
  }

  private static ThreadGroup rootGroup() {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    return group;
  }
}
