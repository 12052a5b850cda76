package dev.heddle.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Go;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import dev.heddle.diag.Diagnostics;
import dev.heddle.diag.LeakCheck;
import dev.heddle.testing.Await;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs every {@link Strand} at once for {@code SECONDS} with {@code SEED}. After each epoch it lets
 * them finish, and checks that the process is back where the first epoch left it.
 */
final class Torture {
  private static final Duration LONGEST_EPOCH = Duration.ofSeconds(10);
  private static final Duration LOOK = Duration.ofMillis(100);

  /** Counted in looks and not in time, so that a stopped process is not a stalled one. */
  private static final int LOOKS_BEFORE_STALL = 300;

  private static final long HEAP_GROWTH = 12 << 20;
  private static final long RESIDENT_GROWTH = 160 << 20;

  private final Map<String, Strand> strands = new TreeMap<>();
  private final Map<String, AtomicLong> rounds = new TreeMap<>();
  private volatile boolean epochOver;

  private record Footprint(int descriptors, long heap, long resident) {
    static Footprint measure() throws IOException {
      System.gc();
      String pages = Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[1];
      return new Footprint(
          openDescriptors(),
          ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
          Long.parseLong(pages) * 4_096);
    }
  }

  private Torture(int procs) {
    strands.put("spawn", SchedulerStrands::spawn);
    strands.put("pool", SchedulerStrands::pool);
    strands.put("locks", SchedulerStrands::locks);
    strands.put("sleeps", SchedulerStrands::sleeps);
    strands.put("native", SchedulerStrands::nativeCalls);
    strands.put("spinners", SchedulerStrands::spinners);
    strands.put("resize", random -> SchedulerStrands.resize(random, procs));
    var preemption = new PreemptionStrands();
    strands.put("affinity", preemption::nativeState);
    strands.put("bursts", PreemptionStrands::memoryBursts);
    strands.put("inspections", preemption::inspections);
    strands.put("interrupts", preemption::interrupts);
    strands.put("dumps", preemption::dumps);
    strands.put("recordings", preemption::recordings);
    strands.put("transfers", ChannelStrands::transfers);
    strands.put("timers", ChannelStrands::timers);
    strands.put("tcp", new NetworkStrand(false));
    strands.put("tls", new NetworkStrand(true));
    strands.keySet().forEach(name -> rounds.put(name, new AtomicLong()));
  }

  public static void main(String[] arguments) throws Exception {
    Thread.setDefaultUncaughtExceptionHandler(
        (failed, failure) -> {
          failure.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    Duration total = Duration.ofSeconds(Long.parseLong(arguments[0]));
    long epochs = Math.max(2, total.dividedBy(LONGEST_EPOCH));
    var random = new SplittableRandom(Long.parseLong(arguments[1]));
    var torture = new Torture(Scheduler.global().stats().procs());
    torture.epoch(total.dividedBy(epochs), random);
    Footprint first = Footprint.measure();
    Footprint last = first;
    for (long epoch = 1; epoch < epochs; epoch++) {
      try (var unused = LeakCheck.start(Duration.ofSeconds(30))) {
        torture.epoch(total.dividedBy(epochs), random);
      }
      Await.until("descriptors are back", () -> openDescriptors() <= first.descriptors());
      last = Footprint.measure();
      assertThat(last.heap() - first.heap()).as("heap growth").isLessThan(HEAP_GROWTH);
      assertThat(last.resident() - first.resident()).as("resident").isLessThan(RESIDENT_GROWTH);
    }
    Stats stats = Scheduler.global().stats();
    System.out.printf(
        "%s; %d dispatches, %d preemptions, %d hand-offs; heap %d to %d MB, resident %d to %d MB%n",
        torture.rounds,
        stats.dispatches(),
        stats.preemptions(),
        stats.handOffs(),
        first.heap() >> 20,
        last.heap() >> 20,
        first.resident() >> 20,
        last.resident() >> 20);
  }

  private static int openDescriptors() {
    return new File("/proc/self/fd").list().length;
  }

  private void epoch(Duration length, SplittableRandom random) throws Exception {
    epochOver = false;
    var running = new TreeMap<String, Thread>();
    strands.forEach(
        (name, strand) -> {
          SplittableRandom own = random.split();
          running.put(name, Go.go(name, () -> repeat(strand, own, rounds.get(name))));
        });
    var lastSeen = new HashMap<String, Long>();
    var movedAt = new HashMap<String, Long>();
    for (long look = 0; !running.isEmpty(); look++) {
      Thread.sleep(LOOK);
      epochOver = look >= length.dividedBy(LOOK);
      running.values().removeIf(thread -> !thread.isAlive());
      for (String name : running.keySet()) {
        Long count = rounds.get(name).get();
        if (!count.equals(lastSeen.put(name, count))) {
          movedAt.put(name, look);
        } else if (look - movedAt.get(name) > LOOKS_BEFORE_STALL) {
          throw new AssertionError(name + " has stalled\n" + Diagnostics.dump());
        }
      }
    }
    Await.until("the scheduler is at rest", () -> isAtRest(Scheduler.global().stats()));
  }

  /** Pauses now and then, so that the scheduler also goes idle and wakes. */
  private void repeat(Strand strand, SplittableRandom random, AtomicLong count) throws Exception {
    do {
      strand.round(random);
      count.incrementAndGet();
      if (System.nanoTime() / 1_000_000_000 % 2 == 0) {
        Thread.sleep(random.nextInt(40));
      }
    } while (!epochOver);
  }

  private static boolean isAtRest(Stats stats) {
    return stats.idleProcs() == stats.procs()
        && stats.queuedGoroutines() + stats.runningGoroutines() == 0
        && stats.timers() + stats.descriptors() + stats.spinningThreads() == 0;
  }
}
