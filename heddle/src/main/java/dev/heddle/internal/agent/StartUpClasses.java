package dev.heddle.internal.agent;

import java.util.ArrayList;
import java.util.List;

/**
 * Heddle's classes that every start of the agent loads. Defining them in one pass takes half as
 * long as having the class loader search for each. A class that is missing from here only loads
 * more slowly, and so does one that stands after its subclass.
 */
final class StartUpClasses {
  /** A word that ends in a dot is the package, below {@code internal}, of the words after it. */
  private static final String WORDS =
      """
      jdk. JdkModules StoppingThread SchedulerPool Proof JdkThreads JdkThreads$Carriers \
      JdkThreads$Pinning JdkThreads$Permits Tasks Tasks$Never SpinLock PaddedSpinLock Padded \
      Handles DirectMemory StackRoom ThreadUsage ThreadUsage$Natives LocklessFile Patch Patch$Kind \
      os. CallingThread CallingThread$Place RuntimeThread Quantum Syscall ThreadLimits Warnings \
      TimerSlack ThreadProbe ThreadProbe$ByState ThreadProbe$ByClock \
      timer. Clock Timer TimerHeap \
      poll. EventBatch JdkDescriptors DescriptorTable DescriptorTable$Entry \
      config. SystemProperties Settings Settings$CapSource Settings$PollerKind \
      sched.policy. Admission Admission$Bound Admission$Conditions Admission$Pausing Allowance \
      LongRun LongRun$State MemoryBound MemoryBound$Claim Probation RunOrder RunOrder$Line \
      RunTable Share Sifting \
      sched.queue. Backlog GlobalQueue RunNextPace RunQueue \
      sched.observe. Carrier Counters DelaySampler DelaySampler$Timed Events EventSink$Mark \
      HoldClock Observation Offence Offence$Kind \
      sched. IdleWorkers IdleWorkers$Member IdleWorkers$Starter Checkpoint ForkJoinFacade IdleWait \
      IdleWait$Outcome LoadMonitor LongRuns Preemption Preload Processor Retaker Run SchedulerCore \
      Schedulers Search Stall Sysmon Sysmon$Host Timeout Watch Worker Workers \
      agent.bytecode. CodeTables CodeTables$Relocation CheckInserter ClassBytes Code Opcode \
      PatchSplicer Sites Splice \
      agent.preempt. Arming CheckTransformer Preemptor \
      agent.patch. BlockingCalls Patcher Patcher$ClassPatch SchedulerPatches SocketPatches""";

  private StartUpClasses() {}

  /** Their binary names. */
  static List<String> names() {
    var names = new ArrayList<String>();
    String prefix = "";
    for (String word : WORDS.split(" ", -1)) {
      if (word.endsWith(".")) {
        prefix = "dev.heddle.internal.".concat(word);
      } else {
        names.add(prefix.concat(word));
      }
    }
    return names;
  }
}
