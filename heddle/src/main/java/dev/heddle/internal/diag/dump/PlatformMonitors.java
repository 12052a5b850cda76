package dev.heddle.internal.diag.dump;

import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The monitors of a platform thread, each named as by {@link Objects#toIdentityString}. Reading
 * them needs the module {@code java.management}.
 *
 * @param awaited the monitor that it is blocked on, unless it is not or an unmounted virtual thread
 *     holds that
 * @param holderId the id of the platform thread that holds or carries the holder of that, or -1
 */
record PlatformMonitors(Thread thread, @Nullable String awaited, long holderId, List<String> held) {
  /** Reads those of {@code threads} that are alive, all in one brief pause of the JVM. */
  static List<PlatformMonitors> of(List<Thread> threads) {
    long[] ids = threads.stream().mapToLong(Thread::threadId).toArray();
    ThreadInfo[] infos = ManagementFactory.getThreadMXBean().getThreadInfo(ids, true, false);
    var all = new ArrayList<PlatformMonitors>();
    for (int index = 0; index < infos.length; index++) {
      ThreadInfo info = infos[index];
      if (info != null) {
        String awaited = info.getThreadState() == Thread.State.BLOCKED ? info.getLockName() : null;
        List<String> held = Stream.of(info.getLockedMonitors()).map(LockInfo::toString).toList();
        all.add(new PlatformMonitors(threads.get(index), awaited, info.getLockOwnerId(), held));
      }
    }
    return all;
  }
}
