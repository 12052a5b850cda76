package dev.heddle.diag;

import dev.heddle.Scheduler;
import dev.heddle.Stats;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.ObjectName;

/** The MXBean. */
final class Management implements DiagnosticsMXBean {
  private Management() {}

  static void register() {
    try {
      ManagementFactory.getPlatformMBeanServer()
          .registerMBean(new Management(), new ObjectName(NAME));
    } catch (InstanceAlreadyExistsException registered) {
      // Once is enough.
    } catch (JMException refused) {
      throw new IllegalStateException("cannot register " + NAME, refused);
    }
  }

  @Override
  public Map<String, Stats> getSchedulers() {
    return Scheduler.allStats();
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
