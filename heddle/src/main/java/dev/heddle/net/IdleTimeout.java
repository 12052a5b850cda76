package dev.heddle.net;

import dev.heddle.Alarm;
import dev.heddle.internal.os.Warnings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One connection's own idle timeout. It is <i>running</i> while it has an alarm. */
final class IdleTimeout extends IdleMeter {
  private final SocketConn conn;
  private final Duration timeout;

  // Guarded by the monitor.
  private @Nullable Alarm alarm;
  private boolean stopped;

  IdleTimeout(SocketConn conn, Duration timeout) {
    this.conn = conn;
    this.timeout = timeout;
  }

  /** Sets the alarm for the next check, unless the timeout has been stopped. */
  synchronized void schedule() {
    if (!stopped && conn.isOpen()) {
      alarm = Alarm.after(interval(timeout), this::onAlarm);
    }
  }

  synchronized void stop() {
    stopped = true;
    if (alarm != null) {
      alarm.stop();
    }
  }

  private void onAlarm() {
    while (true) {
      try {
        if (conn.hasIdleTimeout(this)) {
          checkIdle(conn, timeout);
          schedule();
        }
        return;
      } catch (OutOfMemoryError full) {
        Warnings.survive(full);
      }
    }
  }
}
