package dev.heddle.internal.jdk;

import java.util.List;

/** JDK 27 and 28. */
final class Jdk27 extends Jdk25 {
  /** The JDK ends a wait by unparking the thread itself, so no wake-up needs passing on. */
  @Override
  List<Patch> pollerPatches() {
    return List.of(
        Patch.drop(POLLER, "createPollerGroup()Lsun/nio/ch/Poller$PollerGroup;", "start()V"));
  }

  @Override
  boolean readsMonitorsInAnyState() {
    return true;
  }

  /** The JVM reads a stack in any state, so the public method has no side effect. */
  @Override
  String stackReader() {
    return "getStackTrace";
  }
}
