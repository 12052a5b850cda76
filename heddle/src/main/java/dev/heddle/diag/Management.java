package dev.heddle.diag;

import dev.heddle.Feature;
import dev.heddle.Scheduler;
import dev.heddle.Stats;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;

/** Serves the {@link DiagnosticsMXBean} by calling {@link Diagnostics}. */
final class Management implements DiagnosticsMXBean {
  private Management() {}

  static void register() {
    try {
      ManagementFactory.getPlatformMBeanServer()
          .registerMBean(new Management(), new ObjectName(NAME));
    } catch (InstanceAlreadyExistsException registered) {
      // An earlier call has registered it, which is all that the caller wants.
    } catch (JMException refused) {
      throw new IllegalStateException("cannot register " + NAME, refused);
    }
  }

  @Override
  public Map<String, Stats> getSchedulers() {
    return Scheduler.allStats();
  }

  @Override
  public String getJdkVersion() {
    return Runtime.version().toString();
  }

  @Override
  public List<Feature> getFeatures() {
    return Diagnostics.features();
  }

  @Override
  public long getLiveVirtualThreads() {
    return Diagnostics.countVirtualThreads();
  }

  @Override
  public long[] findDeadlockedThreads() {
    return Diagnostics.findDeadlockedThreads().stream().mapToLong(Thread::threadId).toArray();
  }

  @Override
  public void disablePreemption() {
    Diagnostics.setPreemptionEnabled(false);
  }

  @Override
  public void enablePreemption() {
    Diagnostics.setPreemptionEnabled(true);
  }

  @Override
  public String dump() {
    return Diagnostics.dump();
  }

  @Override
  public String dumpAll() {
    return Diagnostics.dumpAll();
  }

  @Override
  public String dumpJson() {
    return Diagnostics.dumpJson();
  }

  @Override
  public void startTrace(String file) throws IOException {
    Diagnostics.startTrace(Path.of(file));
  }

  @Override
  public String stopTrace() throws IOException, InterruptedException {
    return Diagnostics.stopTrace();
  }
}
