package dev.heddle.benchmarks.channels;

import dev.heddle.Context;
import dev.heddle.Task;
import dev.heddle.benchmarks.Report;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Runs one workload on one kit and prints its cost: {@code KIT WORKLOAD NUMBER...}. Each has its
 * twin in benchmarks/go/channels.go. Values are boxed as they are sent, and their sum is checked.
 */
public final class Workloads<C> {
  private static final long WARM_UP_NANOS = 700_000_000;
  private static final long BATCH_NANOS = 80_000_000;
  private static final int WARM_UP_OPERATIONS = 3_000_000;

  /** A batch is a multiple of this, so that it divides among the threads. */
  private static final int GRAIN = 512;

  private static final Duration HOUR = Duration.ofHours(1);

  private final Kit<C> kit;
  private final Consumer<Task> spawner;

  private interface Batch {
    void run(int operations) throws Exception;
  }

  private Workloads(Kit<C> kit, boolean platform) {
    this.kit = kit;
    spawner = platform ? task -> Thread.ofPlatform().start(() -> Kit.runOrExit(task)) : kit::spawn;
  }

  /** See the class comment. */
  public static void main(String[] arguments) throws Exception {
    String name = arguments[1].replace("platform-", "");
    int[] numbers = Arrays.stream(arguments).skip(2).mapToInt(Integer::parseInt).toArray();
    var workloads = new Workloads<>(Kit.named(arguments[0]), !name.equals(arguments[1]));
    System.out.println(workloads.cost(name, numbers));
  }

  private double cost(String name, int[] numbers) throws Exception {
    return switch (name) {
      case "ping-pong" -> 2 * timeBatches(hops -> ring(2, hops, false));
      case "timed-ping-pong" -> 2 * timeBatches(hops -> ring(2, hops, true));
      case "ring" -> timeRing(numbers[0]);
      case "pipeline" -> timeBatches(items -> pipeline(numbers[0] * 1000L, items)) / 1000;
      case "flow" -> timeBatches(items -> flow(numbers[0], numbers[1], numbers[2], items));
      case "select" -> timeBatches(items -> select(numbers[0], numbers[1], items));
      case "skynet" -> timeSized(this::skynet, numbers[0]) * 0.9; // Nine in ten are leaves.
      case "parked" -> parkedBytes(200_000);
      case "timers-stop" -> timeSized(this::stopTimers, numbers[0]);
      case "timers-fire" -> timeSized(this::fireTimers, numbers[0]);
      case "contexts" -> timeSized(count -> contextTree(count, numbers[1] != 0), numbers[0]);
      default -> throw new IllegalArgumentException("no workload named " + name);
    };
  }

  /** Warms up while it finds a batch size, and then returns the median cost of five batches. */
  private static double timeBatches(Batch batch) throws Exception {
    int operations = GRAIN;
    for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS; ) {
      double fitting = BATCH_NANOS / time(batch, operations);
      operations = (int) Math.clamp(fitting, GRAIN, operations * 4.0) / GRAIN * GRAIN;
    }
    return timeRuns(batch, operations, 0);
  }

  private static double timeSized(Batch batch, int size) throws Exception {
    return timeRuns(batch, size, Math.ceilDiv(WARM_UP_OPERATIONS, size));
  }

  private static double timeRuns(Batch batch, int operations, int warmUps) throws Exception {
    var costs = new double[5];
    for (int run = -warmUps; run < costs.length; run++) {
      costs[Math.max(run, 0)] = time(batch, operations);
    }
    return Report.median(costs);
  }

  private static double time(Batch batch, int operations) throws Exception {
    long start = System.nanoTime();
    batch.run(operations);
    return (System.nanoTime() - start) / (double) operations;
  }

  /** Runs {@code members} threads, each given its index, and checks the sum of their results. */
  private void together(int members, long expected, Member member) throws InterruptedException {
    var sum = new LongAdder();
    var finished = new CountDownLatch(members);
    for (int index = 0; index < members; index++) {
      int self = index;
      spawner.accept(
          () -> {
            sum.add(member.run(self));
            finished.countDown();
          });
    }
    finished.await();
    if (sum.sum() != expected) {
      throw new IllegalStateException("the sum is " + sum + ", not " + expected);
    }
  }

  private interface Member {
    long run(int index) throws Exception;
  }

  private List<C> channels(int count, int capacity) {
    return Stream.generate(() -> kit.channel(capacity)).limit(count).toList();
  }

  private static long sumBelow(long count) {
    return count * (count - 1) / 2;
  }

  /** A large ring needs enough laps to hide the starting of its members. */
  private double timeRing(int size) throws Exception {
    Batch batch = hops -> ring(size, hops, false);
    return size <= GRAIN ? timeBatches(batch) : timeRuns(batch, 20 * size, 2);
  }

  private void ring(int size, int hops, boolean timed) throws InterruptedException {
    List<C> links = channels(size, 0);
    together(size, sumBelow(hops), self -> relay(links, self, hops, timed));
  }

  /** Hop n is received by member n + 1, around the ring. */
  private long relay(List<C> links, int self, int hops, boolean timed) throws Exception {
    int size = links.size();
    C in = links.get(self);
    C out = links.get((self + 1) % size);
    if (self == 0) {
      kit.send(out, 0L);
    }
    long sum = 0;
    for (int hop = (self + size - 1) % size; hop < hops; hop += size) {
      long value = timed ? kit.receive(in, HOUR) : kit.receive(in);
      sum += value;
      if (hop + 1 < hops) {
        kit.send(out, value + 1);
      }
    }
    return sum;
  }

  private void pipeline(long workNanos, int items) throws InterruptedException {
    C channel = kit.channel(0);
    together(
        2,
        sumBelow(items),
        stage -> {
          long sum = 0;
          for (long item = 0; item < items; item++) {
            if (stage == 0) {
              work(workNanos);
              kit.send(channel, item);
            } else {
              sum += kit.receive(channel);
              work(workNanos);
            }
          }
          return sum;
        });
  }

  private static void work(long nanos) {
    for (long start = System.nanoTime(); System.nanoTime() - start < nanos; ) {
      // Reading the clock is the work.
    }
  }

  private void flow(int producers, int consumers, int capacity, int items)
      throws InterruptedException {
    C channel = kit.channel(capacity);
    together(
        producers + consumers,
        producers * sumBelow(items / producers),
        self ->
            self < producers
                ? produce(channel, items / producers)
                : consume(channel, items / consumers));
  }

  private long produce(C channel, int items) throws InterruptedException {
    for (long item = 0; item < items; item++) {
      kit.send(channel, item);
    }
    return 0;
  }

  private long consume(C channel, int items) throws InterruptedException {
    long sum = 0;
    for (int item = 0; item < items; item++) {
      sum += kit.receive(channel);
    }
    return sum;
  }

  private void select(int width, int capacity, int items) throws InterruptedException {
    List<C> channels = channels(width, capacity);
    together(
        width + 1,
        width * sumBelow(items / width),
        self -> self < width ? produce(channels.get(self), items / width) : merge(channels, items));
  }

  private long merge(List<C> channels, int items) throws Exception {
    Callable<Long> selector = kit.selector(channels);
    long sum = 0;
    for (int item = 0; item < items; item++) {
      sum += selector.call();
    }
    return sum;
  }

  private void skynet(int leaves) throws InterruptedException {
    together(1, sumBelow(leaves), unused -> subtree(0, leaves));
  }

  private long subtree(long first, int leaves) throws InterruptedException {
    if (leaves == 1) {
      return first;
    }
    C results = kit.channel(10);
    int share = leaves / 10;
    for (int child = 0; child < 10; child++) {
      long start = first + (long) child * share;
      kit.spawn(() -> kit.send(results, subtree(start, share)));
    }
    return consume(results, 10);
  }

  /** The heap that each thread takes while it waits to receive, once the code is compiled. */
  private double parkedBytes(int threads) throws InterruptedException {
    C channel = kit.channel(0);
    var steps = new Semaphore(0);
    double bytes = 0;
    for (int run = 0; run < 3; run++) {
      long before = usedHeap();
      for (int thread = 0; thread < threads; thread++) {
        kit.spawn(
            () -> {
              steps.release();
              kit.receive(channel);
              steps.release();
            });
      }
      steps.acquire(threads);
      bytes = (usedHeap() - before) / (double) threads;
      together(1, 0, unused -> produce(channel, threads));
      steps.acquire(threads);
    }
    return bytes;
  }

  private static long usedHeap() throws InterruptedException {
    Thread.sleep(100);
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private void stopTimers(int timers) throws InterruptedException {
    together(
        1,
        0,
        unused -> {
          var stoppers = new Runnable[timers];
          for (int timer = 0; timer < timers; timer++) {
            stoppers[timer] = kit.schedule(HOUR.plusMillis(timer % 1000), () -> {});
          }
          for (Runnable stopper : stoppers) {
            stopper.run();
          }
          return 0;
        });
  }

  private void fireTimers(int timers) throws InterruptedException {
    together(
        1,
        0,
        unused -> {
          var fired = new CountDownLatch(timers);
          for (int timer = 0; timer < timers; timer++) {
            kit.schedule(Duration.ofNanos(timer % 1000 * 10_000L), fired::countDown);
          }
          fired.await();
          return 0;
        });
  }

  /** Builds a tree with ten children to a context, and cancels its root. */
  private void contextTree(int size, boolean timed) throws InterruptedException {
    together(
        1,
        size,
        unused -> {
          var tree = new Context[size];
          tree[0] = Context.background().child();
          for (int index = 1; index < size; index++) {
            Context parent = tree[(index - 1) / 10];
            tree[index] =
                timed ? parent.withTimeout(Duration.ofSeconds(2L * size - index)) : parent.child();
          }
          tree[0].cancel();
          return Arrays.stream(tree).filter(Context::isCancelled).count();
        });
  }
}
