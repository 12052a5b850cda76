package dev.heddle.internal.sched.observe;

import dev.heddle.internal.config.SystemProperties;

/** What {@link Observation} needs of the diagnostics, which lie in a layer above. */
public interface Observer {
  /** Starts what the settings ask for. The caller is about to make the first scheduler. */
  void configure(SystemProperties settings);

  /** Called on the observer's thread as it starts, then each second while any sysmon is awake. */
  void onHeartbeat();

  /** Called on the observer's thread, soon after the offence. */
  void report(Offence offence);
}
