package dev.heddle.internal.sched.policy;

import static dev.heddle.internal.sched.policy.Simulation.FOR_EVER;
import static dev.heddle.internal.sched.policy.Simulation.HEAP;
import static dev.heddle.internal.sched.policy.Simulation.MILLISECOND;
import static dev.heddle.internal.sched.policy.Simulation.SLICE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.internal.sched.policy.Simulation.Job;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The policy's promises, with no thread and no clock. A seed decides which jobs have checks. */
class PolicyTest {
  private static final long SECOND = 1_000 * MILLISECOND;

  private final Random random = new Random(1);
  private long ended;

  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 8, 64})
  @interface AtEachSize {}

  private List<Job> submit(Simulation simulation, int count, long needed, Consumer<Job> setUp) {
    return Stream.generate(() -> simulation.submit(new Job(needed, random.nextBoolean())))
        .limit(count)
        .peek(setUp)
        .toList();
  }

  private List<Job> submit(Simulation simulation, int count, long needed) {
    return submit(simulation, count, needed, unused -> {});
  }

  /** Three endless jobs for each processor, whose youth is over. */
  private List<Job> oldHogs(Simulation simulation) {
    List<Job> hogs = submit(simulation, 3 * simulation.procs, FOR_EVER);
    simulation.run(SECOND);
    assertThat(hogs).noneMatch(Job::isYoung);
    hogs.forEach(hog -> hog.longestWait = 0);
    return hogs;
  }

  private static long work(List<Job> jobs) {
    return jobs.stream().mapToLong(job -> job.done).sum();
  }

  @AtEachSize
  void aBurstFinishesInOrderOfArrival(int procs) {
    var simulation = new Simulation(procs);
    List<Job> burst = submit(simulation, 30 * procs, 25 * MILLISECOND);
    simulation.finish(burst, 2 * SECOND);
    assertThat(simulation.now).isLessThan(850 * MILLISECOND);
    assertThat(simulation.mostBegun).isLessThanOrEqualTo(2 * procs + 1);
    for (int index = 0; index < burst.size(); index++) {
      long inOrder = (index / procs + 1L) * 25 * MILLISECOND;
      assertThat(burst.get(index).finishedAt)
          .isBetween(inOrder - 60 * MILLISECOND, inOrder + 80 * MILLISECOND);
    }
  }

  @AtEachSize
  void soDoesOneWhoseRunsJustOutlastAnOrdinaryYouth(int procs) {
    var simulation = new Simulation(procs);
    List<Job> burst = submit(simulation, 20 * procs, 150 * MILLISECOND);
    simulation.run(SECOND);
    assertThat(simulation.mostBegun).isLessThanOrEqualTo(2 * procs + 1);
    assertThat(burst.subList(0, 5 * procs)).allMatch(job -> job.finishedAt != FOR_EVER);
  }

  @AtEachSize
  void aBurstThatIsMostlyShortIsSifted(int procs) {
    var simulation = new Simulation(procs);
    var quick = new ArrayList<Job>();
    for (int wave = 0; wave < 5; wave++) {
      submit(simulation, procs, 90 * MILLISECOND);
      quick.addAll(submit(simulation, 10 * procs, 1));
    }
    simulation.finish(quick, SECOND);
    assertThat(simulation.now).as("in order it would take 450 ms").isLessThan(200 * MILLISECOND);
  }

  @AtEachSize
  void oldRunsShareTheProcessorsEqually(int procs) {
    var simulation = new Simulation(procs);
    List<Job> hogs = oldHogs(simulation);
    hogs.forEach(hog -> hog.done = SECOND);
    simulation.mostComputing = 0;
    simulation.run(3 * SECOND);
    assertThat(hogs)
        .allSatisfy(
            hog -> assertThat(hog.done - SECOND).isBetween(850 * MILLISECOND, 1_150 * MILLISECOND));
    assertThat(hogs).allSatisfy(hog -> assertThat(hog.longestWait).isLessThan(5 * SLICE));
    assertThat(simulation.mostComputing).isEqualTo(procs);
  }

  @AtEachSize
  void soTheyDoBesideShortWorkWithOrWithoutChecks(int procs) {
    var simulation = new Simulation(procs);
    var hogs = new ArrayList<Job>();
    for (int index = 0; index < procs + 1; index++) {
      hogs.add(simulation.submit(new Job(FOR_EVER, index % 2 == 0)));
    }
    simulation.run(SECOND);
    simulation.shortLoad = procs / 2;
    hogs.forEach(hog -> hog.done = SECOND);
    simulation.run(2 * SECOND);
    assertThat(hogs).allSatisfy(hog -> assertThat(hog.done - SECOND).isGreaterThan(SECOND / 2));
  }

  @AtEachSize
  void aRequestOvertakesOldHogs(int procs) {
    var simulation = new Simulation(procs);
    oldHogs(simulation);
    for (int round = 0; round < 20; round++) {
      List<Job> request = submit(simulation, 1, 25 * MILLISECOND);
      simulation.run(60 * MILLISECOND + random.nextInt(20) * MILLISECOND);
      Job job = request.getFirst();
      assertThat(job.finishedAt - job.submittedAt).isLessThan(30 * MILLISECOND + SLICE);
    }
  }

  @AtEachSize
  void aRequestDoesNotWaitOutTheYouthOfEveryHog(int procs) {
    var simulation = new Simulation(procs);
    submit(simulation, Math.min(40 * procs, 240), FOR_EVER);
    simulation.run(100 * MILLISECOND);
    List<Job> request = submit(simulation, 1, 5 * MILLISECOND);
    simulation.run(700 * MILLISECOND);
    assertThat(request.getFirst().finishedAt).isLessThan(FOR_EVER);
  }

  @AtEachSize
  void oldRunsKeepAShareUnderAFloodOfYoungOnes(int procs) {
    var simulation = new Simulation(procs);
    List<Job> hogs = oldHogs(simulation);
    long before = work(hogs);
    List<Job> flood = submit(simulation, 100 * procs, 50 * MILLISECOND);
    simulation.run(4 * SECOND);
    double capacity = 4.0 * SECOND * procs;
    assertThat((work(hogs) - before) / capacity).isBetween(0.05, 0.25);
    assertThat(work(flood) / capacity).isGreaterThan(0.7);
    assertThat(hogs).allSatisfy(hog -> assertThat(hog.longestWait).isLessThan(SECOND));
  }

  @AtEachSize
  void aBurstAndTheLongRunsThatPassItShareTheProcessors(int procs) {
    for (long passing : new long[] {5 * MILLISECOND, 50 * MILLISECOND}) {
      var simulation = new Simulation(procs);
      List<Job> burst = submit(simulation, 300 * procs, 20 * MILLISECOND);
      var clients = new Job[Math.min(30 * procs, 200)];
      Arrays.setAll(clients, unused -> simulation.wake(new Job(passing, true)));
      long before = 0;
      while (simulation.now < 5 * SECOND) {
        simulation.run(MILLISECOND);
        // The clients' first requests came before the burst, and so are no part of the sharing.
        before = simulation.now == 2 * SECOND ? work(burst) : before;
        for (int index = 0; index < clients.length; index++) {
          if (clients[index].finishedAt != FOR_EVER) {
            clients[index] = simulation.wake(new Job(passing, true));
          }
        }
      }
      assertThat((work(burst) - before) / (3.0 * SECOND * procs)).isBetween(0.4, 0.65);
      assertThat(simulation.mostBegun - clients.length).isLessThanOrEqualTo(3 * procs + 1);
    }
  }

  private static void wake(Simulation simulation, int count, int source) {
    for (int index = 0; index < count; index++) {
      simulation.wake(new Job(50 * MILLISECOND, true)).source = source;
    }
    simulation.run(MILLISECOND);
  }

  @AtEachSize
  void onlyAFewLongRunsFromOtherSourcesPassAWokenCrowd(int procs) {
    var simulation = new Simulation(procs);
    int latch = 7;
    wake(simulation, 1, latch + 2);
    wake(simulation, procs + Tuning.BURST, latch);
    assertThat(simulation.table.admission.wokenTolerance).isZero();
    assertThat(simulation.table.admission.crowdSource).isEqualTo(latch);
    for (int other = 1; other < Tuning.BURST; other++) {
      assertThat(simulation.table.admission.crowdSource).isEqualTo(latch);
      wake(simulation, 1, latch + 2 * other);
    }
    assertThat(simulation.table.admission.crowdSource).isZero();
  }

  @AtEachSize
  void aLocksCrowdWaitsWhilePausesLagAndLeavesRoomForASleeper(int procs) {
    for (int source : new int[] {7, -1}) {
      RunTable table = new Simulation(procs).table;
      table.conditions.newWait = true;
      for (int index = 0; index <= procs; index++) {
        var run = new LongRun();
        run.source = source;
        table.move(run, LongRun.State.DETACHED, 0);
      }
      table.judge(MILLISECOND);
      assertThat(table.admission.wokenTolerance).isEqualTo(source > 0 ? 0 : Tuning.BURST);
      assertThat(table.admission.mayDetach).isTrue();
    }
  }

  @AtEachSize
  void aWokenCrowdIsSiftedWhileNewHogsKeepItsRunsFromAgeing(int procs) {
    var simulation = new Simulation(procs);
    submit(simulation, 3 * procs + 30, FOR_EVER);
    simulation.run(500 * MILLISECOND);
    for (int index = 0; index < procs + Tuning.BURST; index++) {
      simulation.wake(new Job(FOR_EVER, true)).burst = simulation.table.admission.laterRuns;
    }
    simulation.table.conditions.wokenSetAside = 2;
    simulation.run(MILLISECOND);
    assertThat(simulation.table.admission.admitted & Admission.WOKEN_CROWD).isZero();
    simulation.run(4 * Tuning.YOUTH);
    assertThat(simulation.table.admission.admitted & Admission.WOKEN_CROWD).isNotZero();
  }

  @AtEachSize
  void anAwaitedLockHolderRunsAtOnce(int procs) {
    var simulation = new Simulation(procs);
    Job holder = oldHogs(simulation).getLast();
    submit(simulation, 100, FOR_EVER);
    simulation.run(50 * MILLISECOND);
    holder.awaited = true;
    long before = holder.done;
    simulation.run(100 * MILLISECOND);
    assertThat(holder.done - before).isGreaterThan(35 * MILLISECOND);
  }

  @AtEachSize
  void lockHoldersStarveNeitherYoungNorOldRuns(int procs) {
    var simulation = new Simulation(procs);
    List<Job> hogs = oldHogs(simulation);
    hogs.subList(0, 2 * procs).forEach(holder -> holder.awaited = true);
    List<Job> requests = submit(simulation, procs, 25 * MILLISECOND);
    simulation.run(2 * SECOND);
    assertThat(requests).allMatch(request -> request.finishedAt != FOR_EVER);
    assertThat(hogs).allSatisfy(hog -> assertThat(hog.longestWait).isLessThan(SECOND / 2));
  }

  @AtEachSize
  void threadsComeFreelyAndThenTwentyASecond(int procs) {
    for (boolean blocks : new boolean[] {true, false}) {
      var simulation = new Simulation(procs);
      submit(simulation, 1_000, FOR_EVER, job -> job.blocks = blocks);
      simulation.run(SECOND + Tuning.BURST_YOUTH);
      int free = simulation.begun();
      assertThat(free).isBetween(256, 256 + 2 * procs + 24);
      simulation.run(4 * SECOND);
      assertThat(simulation.begun() - free).isBetween(78 - procs, 80 + procs);
    }
  }

  @AtEachSize
  void aLongBurstOfRunsThatEndAddsNoThreads(int procs) {
    var simulation = new Simulation(procs);
    List<Job> burst = submit(simulation, 1_000 + 100 * procs, 10 * MILLISECOND);
    simulation.finish(burst, 20 * SECOND);
    assertThat(burst).allMatch(job -> job.finishedAt != FOR_EVER);
    assertThat(simulation.mostBegun).isLessThanOrEqualTo(256 + 2 * procs);
  }

  @AtEachSize
  void aThreadUnderTheCapIsKeptForGoroutinesThatHaveStarted(int procs) {
    var simulation = new Simulation(procs);
    simulation.table.conditions.maxThreads = 200;
    simulation.table.conditions.paced = false;
    submit(simulation, 1_000, FOR_EVER, job -> job.blocks = true);
    simulation.run(4 * SECOND);
    assertThat(simulation.begun()).isBetween(200 - procs, 199);
    assertThat(simulation.table.admission.workerLimit).isEqualTo(200);
    simulation.run(6 * SECOND);
    assertThat(simulation.begun()).as("after a standstill").isEqualTo(200);
  }

  @AtEachSize
  void aBurstThatFitsTheHeapInOrderStillFits(int procs) {
    for (int part : new int[] {2, 5, 50}) {
      var simulation = new Simulation(procs);
      long each = HEAP / part / procs;
      List<Job> burst = submit(simulation, 100 * procs, 10 * MILLISECOND, job -> job.kept = each);
      simulation.finish(burst, 5 * SECOND);
      assertThat(burst).allMatch(job -> job.finishedAt != FOR_EVER);
      assertThat(simulation.mostLive).isLessThanOrEqualTo((long) (0.65 * HEAP));
    }
  }

  @AtEachSize
  void soDoesOneWhoseRunsGrowAsTheyGo(int procs) {
    for (long length : new long[] {SECOND / 2, 25 * SECOND}) {
      var simulation = new Simulation(procs);
      long growth = HEAP / 2 / procs / (2 * length / MILLISECOND);
      int count = length > SECOND ? 3 * procs : 12 * procs;
      List<Job> burst = submit(simulation, count, length, job -> job.growth = growth);
      simulation.finish(burst, 20 * length);
      assertThat(burst).allMatch(job -> job.finishedAt != FOR_EVER);
      assertThat(simulation.mostLive).isLessThan((long) (0.85 * HEAP));
    }
  }

  @AtEachSize
  void youngRunsAreNotPreemptedForAWhileAfterOneWasFoundToHoldMuch(int procs) {
    for (boolean keeps : new boolean[] {true, false}) {
      var simulation = new Simulation(procs);
      var job = new Job(50 * MILLISECOND, true);
      job.kept = keeps ? HEAP * 6 / 10 / (procs + 1) : 0;
      job.garbage = keeps ? 0 : HEAP / 100 / (procs + 1);
      simulation.submit(job);
      simulation.run(SECOND);
      assertThat(simulation.table.admission.mayPreempt).isTrue();
      assertThat(simulation.table.admission.mayPreemptYoung).isEqualTo(!keeps);
      simulation.run(Tuning.STEADY_HEAP);
      assertThat(simulation.table.admission.mayPreemptYoung).isTrue();
    }
  }

  @AtEachSize
  void turnsResumeOnceTheHeapIsSteady(int procs) {
    var simulation = new Simulation(procs);
    List<Job> hogs = oldHogs(simulation);
    hogs.forEach(hog -> hog.garbage = 1_000);
    hogs.getFirst().kept = HEAP / 2;
    simulation.run(12 * SECOND);
    hogs.forEach(hog -> hog.done = SECOND);
    simulation.run(SECOND);
    assertThat(hogs).allMatch(hog -> hog.done - SECOND > 200 * MILLISECOND);
  }

  @AtEachSize
  void garbageAloneHoldsNothingBackForLong(int procs) {
    var simulation = new Simulation(procs);
    submit(simulation, 200, FOR_EVER, job -> job.garbage = HEAP / 80 / procs);
    simulation.run(2 * SECOND);
    assertThat(simulation.begun()).isEqualTo(200);
  }

  @AtEachSize
  void nobodyStarvesInAnyMix(int procs) {
    for (int seed = 0; seed < 3; seed++) {
      random.setSeed(seed);
      var simulation = new Simulation(procs);
      List<Job> hogs = submit(simulation, random.nextInt(2 * procs + 1), FOR_EVER);
      var jobs = new ArrayList<Job>();
      for (int wave = 0; wave < 40; wave++) {
        long needed = MILLISECOND << random.nextInt(9);
        jobs.addAll(
            submit(
                simulation,
                1 + random.nextInt(procs),
                needed,
                job -> {
                  job.blocks = random.nextInt(10) == 0;
                  job.awaited = random.nextInt(20) == 0;
                  job.kept = random.nextLong(HEAP / 20 / procs);
                }));
        simulation.run(random.nextInt(100) * MILLISECOND);
      }
      simulation.finish(jobs, 10 * SECOND);
      assertThat(jobs).allMatch(job -> job.finishedAt != FOR_EVER);
      assertThat(hogs).allSatisfy(hog -> assertThat(hog.longestWait).isLessThan(2 * SECOND));
      assertThat(simulation.mostComputing).isLessThanOrEqualTo(2 * procs);
    }
  }

  /** Returns the probation after five seconds of runs that all reach armed checks. */
  private long probationAfter(Probation probation, long start, LongSupplier lengths) {
    for (long now = start; now < start + 5 * SECOND; ) {
      long length = lengths.getAsLong();
      now += length;
      if (length > probation.length) {
        probation.countEnd(length - probation.length);
      }
      probation.observe(now, ++ended);
    }
    return probation.length;
  }

  @Test
  void probationIsAsShortAsPays() {
    long micro = MILLISECOND / 1_000;
    var probation = new Probation(SLICE);
    LongSupplier mostlyQuick = () -> random.nextInt(20) == 0 ? MILLISECOND : 20 * micro;
    assertThat(probationAfter(probation, 0, mostlyQuick)).isEqualTo(Tuning.SHORTEST_PROBATION);
    assertThat(probationAfter(probation, 5 * SECOND, () -> 5 * MILLISECOND))
        .as("when most runs outlast it")
        .isEqualTo(probation.longest);
    LongSupplier middling = () -> random.nextInt(4) == 0 ? 150 * micro : 20 * micro;
    assertThat(probationAfter(probation, 10 * SECOND, middling))
        .as("when many would be preempted just before their end")
        .isBetween(100 * micro, 250 * micro);
    assertThat(probationAfter(probation, 15 * SECOND, mostlyQuick))
        .isEqualTo(Tuning.SHORTEST_PROBATION);
    LongSupplier neverLong = () -> random.nextInt(30) == 0 ? 120 * micro : 20 * micro;
    assertThat(probationAfter(probation, 20 * SECOND, neverLong))
        .as("when the few that outlast it soon end")
        .isBetween(80 * micro, 160 * micro);
  }

  @Test
  void probationComesBackDownPastALengthThatManyRunsHave() {
    long micro = MILLISECOND / 1_000;
    var probation = new Probation(SLICE);
    assertThat(probationAfter(probation, 0, () -> 5 * MILLISECOND)).isEqualTo(probation.longest);
    LongSupplier twoKinds = () -> random.nextInt(10) < 3 ? 300 * micro : 20 * micro;
    assertThat(probationAfter(probation, 5 * SECOND, twoKinds)).isLessThan(150 * micro);
  }

  /** Shows the verdict so many runs from the backlog, and returns whether more may then begin. */
  private boolean siftsAfter(Sifting sifting, long now, int shortOnes, int longOnes) {
    IntStream.range(0, longOnes).forEach(unused -> sifting.countLong());
    ended += shortOnes;
    sifting.observe(now, ended);
    return !sifting.isMostlyLong(now);
  }

  @Test
  void aCrowdOfShortRequestsIsNotHeldBackForAFewLongOnes() {
    Sifting woken = new Admission().laterRuns;
    assertThat(siftsAfter(woken, 0, 12, 0)).isTrue();
    assertThat(siftsAfter(woken, 5 * SECOND, 2, 4)).as("by chance").isTrue();
    assertThat(siftsAfter(woken, 6 * SECOND, 1_000, 0)).isTrue();
    assertThat(siftsAfter(woken, 7 * SECOND, 0, Tuning.VERDICT_RUNS))
        .as("a crowd of long ones, whatever came before")
        .isFalse();
  }

  @AtEachSize
  void aVerdictOfMostlyShortLetsNoCrowdPastTheBacklog(int procs) {
    var table = new RunTable(SLICE, HEAP, HEAP);
    table.conditions.procs = procs;
    table.observeLoad(0, 100, 100, 0, 100, 1);
    for (int index = 0; index < procs + Tuning.BURST; index++) {
      table.move(new LongRun(), LongRun.State.PARKED, 0);
    }
    table.judge(SECOND);
    assertThat(table.admission.wokenTolerance).as("only there can it be overturned").isZero();
    assertThat(table.admission.admitted & Admission.WOKEN_CROWD).isNotZero();
  }

  @AtEachSize
  void aFewWorkersAreRelievedWhileBriefRunsAreOutnumbered(int procs) {
    var table = new RunTable(SLICE, HEAP, HEAP);
    table.conditions.procs = procs;
    table.observeLoad(0, 100, 100, 0, 0, 1);
    for (int index = 0; index < procs; index++) {
      assertThat(table.mayRelieve(0)).as("while a core is left").isFalse();
      table.move(new LongRun(), LongRun.State.DETACHED, 0);
    }
    assertThat(table.mayRelieve(SECOND / 10)).as("with no stream of brief runs").isFalse();
    int relieved = 0;
    for (; table.mayRelieve(0) && relieved < 1_000; relieved++) {
      table.move(new LongRun(), LongRun.State.CONTENDING, 0);
    }
    assertThat(relieved).isBetween(procs, 3 * procs);
  }

  @AtEachSize
  void aWokenCrowdIsNotStarvedByRunsThatWereWokenLater(int procs) {
    var table = new RunTable(SLICE, HEAP, HEAP);
    table.conditions.procs = procs;
    table.conditions.wokenSetAside = 100;
    for (int index = 0; index < 20 * procs; index++) {
      table.move(new LongRun(), index < procs ? LongRun.State.RUNNING : LongRun.State.PARKED, 0);
    }
    table.judge(0);
    assertThat(table.admission.admitted & Admission.WOKEN_CROWD).isNotZero();
    var ofTheCrowd = new LongRun();
    ofTheCrowd.isFromBacklog = true;
    ofTheCrowd.isFromBurst = true;
    table.move(ofTheCrowd, LongRun.State.PARKED, 0);
    table.judge(0);
    assertThat(table.admission.admitted & Admission.WOKEN_CROWD).isZero();
  }

  @AtEachSize
  void whereNothingCanBePausedABurstIsBegunAsOnTheJdkAndOthersAreNot(int procs) {
    var table = new RunTable(SLICE, HEAP, HEAP);
    table.conditions.procs = procs;
    table.conditions.standsInForTheJdk = true;
    table.judge(0);
    for (long now = 0; now < 3 * SECOND; now += MILLISECOND) {
      table.conditions.newWait = table.size() >= procs; // The first ones were never set aside.
      table.judge(now);
      if ((table.admission.admitted & Admission.BURST) != 0) {
        var hog = new LongRun();
        hog.isFirst = true;
        hog.isFromBacklog = table.conditions.newWait;
        hog.isFromBurst = true;
        table.move(hog, LongRun.State.UNSTOPPABLE, now);
      }
    }
    assertThat(table.size()).isBetween(procs + 2, procs + 4);
    assertThat(table.admission.admitted & Admission.OTHERS).isNotZero();
  }

  @AtEachSize
  void aRunIsPausedOnlyAfterItsGraceUnlessManyLackAProcessor(int procs) {
    RunTable table = withDetached(procs, Tuning.SPARED_A_PROCESSOR * procs);
    table.judge(SLICE);
    assertThat(table.toPause(SLICE)).isNull();
    var oneMore = new LongRun();
    table.move(oneMore, LongRun.State.DETACHED, SLICE);
    table.judge(SLICE);
    assertThat(table.toPause(SLICE)).isSameAs(oneMore);
    table.move(oneMore, LongRun.State.SHORT, 2 * SLICE);
    table.judge(2 * SLICE);
    assertThat(table.toPause(2 * SLICE)).isNull();
    table.judge(Tuning.PAUSE_GRACE);
    assertThat(table.toPause(Tuning.PAUSE_GRACE)).isNotNull();
  }

  @AtEachSize
  void runsThatAreSparedAPauseDoNotKeepAnotherFromLosingItsProcessor(int procs) {
    RunTable table = withDetached(procs, Tuning.SPARED_A_PROCESSOR * procs);
    table.conditions.pausing = Admission.Pausing.READY;
    table.judge(SLICE);
    assertThat(table.admission.mayDetach).isTrue();
    table.judge(Tuning.PAUSE_GRACE);
    assertThat(table.admission.mayDetach).isFalse();
  }

  private static RunTable withDetached(int procs, int count) {
    var table = new RunTable(SLICE, HEAP, HEAP);
    table.conditions.procs = procs;
    for (int index = 0; index < count; index++) {
      table.move(new LongRun(), LongRun.State.DETACHED, 0);
    }
    return table;
  }

  @AtEachSize
  void aRunThatMayBeShortDoesNotWaitForThoseWithoutAProcessor(int procs) {
    RunTable table = withDetached(procs, procs);
    var run = new LongRun();
    table.move(run, LongRun.State.RUNNING, 0);
    table.move(run, LongRun.State.PARKED, 0);
    assertThat(table.toResume(LongRun.State.PARKED, 0)).isSameAs(run);
    table.move(run, LongRun.State.RUNNING, 0);
    table.move(run, LongRun.State.PARKED, MILLISECOND);
    assertThat(table.toResume(LongRun.State.PARKED, MILLISECOND)).isNull();
  }

  @Test
  void aFloodOfShortRunsLeavesLongOnesAFifthOfAProcessor() {
    var share = new Share();
    long now = 0;
    long given = 0;
    while (now < SECOND) {
      now += 1 + random.nextInt(100_000);
      share.countShort(now, true);
      long owed = share.owed();
      given += owed;
      now += owed;
      share.countLong(now);
    }
    assertThat((double) given / now).isBetween(0.2, 0.3);
  }
}
