package dev.heddle.internal.sched;

import dev.heddle.internal.poll.Poller;
import java.io.IOException;

/** Opens a scheduler's poller, when its first socket needs one. */
@FunctionalInterface
public interface PollerFactory {
  /** A poller with no lease. */
  Poller open() throws IOException;
}
