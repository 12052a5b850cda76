package dev.heddle.benchmarks.agent;

import dev.heddle.internal.agent.bytecode.Sites;
import java.io.IOException;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has the agent arm a kernel's checks as a program would, by running a crowd of it beside a
 * sleeper. It reads the agent's sites to see that they are armed, and never changes one.
 */
final class ArmedChecks {
  private static final long SHORTEST_CROWD_NANOS = 1_000_000_000;
  private static final long LONGEST_CROWD_NANOS = 5_000_000_000L;

  /** A kernel whose every call lasts longer must have its innermost loop armed too. */
  private static final long LONG_CALL_NANOS = 10_000_000;

  private final Kernel kernel;
  private final @Nullable String method;
  private final LongAccumulator shortestCall = new LongAccumulator(Math::min, Long.MAX_VALUE);

  private ArmedChecks(Kernel kernel) {
    this.kernel = kernel;
    method =
        Stream.of(Kernel.class.getDeclaredMethods())
            .map(Method::getName)
            .filter(kernel.name().replace("_", "")::equalsIgnoreCase)
            .findFirst()
            .orElse(null);
  }

  /** Returns once the crowd has stopped. The caller, a virtual thread, is the sleeper. */
  static ArmedChecks arm(Kernel kernel) throws Exception {
    var checks = new ArmedChecks(kernel);
    var stopped = new AtomicBoolean();
    var crowd = new ArrayList<Future<?>>();
    try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
      while (crowd.size() < 2 * Runtime.getRuntime().availableProcessors()) {
        crowd.add(executor.submit(() -> checks.computeUntil(stopped)));
      }
      try {
        long start = System.nanoTime();
        while (System.nanoTime() - start
            < (checks.areArmed() ? SHORTEST_CROWD_NANOS : LONGEST_CROWD_NANOS)) {
          Thread.sleep(1);
        }
      } finally {
        stopped.set(true);
      }
    }
    for (Future<?> member : crowd) {
      member.get();
    }
    checks.verify();
    Thread.startVirtualThread(ArmedChecks::keepQuickRunsComing);
    return checks;
  }

  /** Without quick runs to gain by them, the agent would disarm the checks. */
  private static void keepQuickRunsComing() {
    while (true) {
      LockSupport.parkNanos(20_000_000);
    }
  }

  private long computeUntil(AtomicBoolean stopped) throws IOException {
    long sum = 0;
    while (!stopped.get()) {
      long start = System.nanoTime();
      sum += kernel.run();
      shortestCall.accumulate(System.nanoTime() - start);
    }
    return sum;
  }

  void verify() throws ReflectiveOperationException {
    if (!areArmed()) {
      throw new IllegalStateException("the checks of " + kernel + " are not armed: " + ownSites());
    }
  }

  /** A kernel with no loop of its own can have only the loops around it or in libraries armed. */
  private boolean areArmed() throws ReflectiveOperationException {
    if (method == null) {
      Object disarmed = read("DISARMED");
      return Stream.of(sites()).anyMatch(site -> site != null && site.getTarget() != disarmed);
    }
    Map<Sites.Kind, Boolean> own = ownSites();
    boolean needsAll = shortestCall.get() > LONG_CALL_NANOS;
    return own.containsValue(true) && !(needsAll && own.containsValue(false));
  }

  /** The kinds of check in the kernel's own method, and whether each is armed. */
  private Map<Sites.Kind, Boolean> ownSites() throws ReflectiveOperationException {
    var own = new EnumMap<Sites.Kind, Boolean>(Sites.Kind.class);
    for (Sites.Kind kind : Sites.Kind.values()) {
      MutableCallSite site =
          method == null ? null : sites()[Sites.of(Kernel.class.getName(), method, kind)];
      if (site != null) {
        own.put(kind, site.getTarget() != read("DISARMED"));
      }
    }
    return own;
  }

  private static @Nullable MutableCallSite[] sites() throws ReflectiveOperationException {
    return (MutableCallSite[]) read("SITES");
  }

  private static Object read(String name) throws ReflectiveOperationException {
    Field field = Sites.class.getDeclaredField(name);
    field.setAccessible(true);
    return Objects.requireNonNull(field.get(null));
  }
}
