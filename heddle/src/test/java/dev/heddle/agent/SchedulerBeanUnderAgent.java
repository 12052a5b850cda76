package dev.heddle.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.heddle.testing.Await;
import java.lang.management.ManagementFactory;
import javax.management.ObjectName;
import jdk.management.VirtualThreadSchedulerMXBean;
import org.junit.jupiter.api.Test;

/** The JDK's own views of its scheduler, which JDK 21 lacks, show Heddle. */
class SchedulerBeanUnderAgent {
  @Test
  void theSchedulerBeanReportsAndResizes() throws Exception {
    var bean = ManagementFactory.getPlatformMXBean(VirtualThreadSchedulerMXBean.class);
    assertThatIllegalArgumentException().isThrownBy(() -> bean.setParallelism(0));
    bean.setParallelism(5_000);
    assertThat(bean.getParallelism()).isEqualTo(4_096);
    try (var threads = new VirtualThreads(1)) {
      threads.start(
          6,
          () -> {
            while (!threads.stopping) {
              Thread.onSpinWait();
            }
          });
      for (int procs : new int[] {1, 4, 2}) {
        bean.setParallelism(procs);
        assertThat(bean.getParallelism()).isEqualTo(procs);
        Await.until(
            procs + " threads are mounted and the rest queued",
            () ->
                bean.getMountedVirtualThreadCount() == procs
                    && bean.getQueuedVirtualThreadCount() == 6 - procs);
        assertThat(bean.getPoolSize()).isGreaterThanOrEqualTo(procs);
        assertThat(jcmd("threadVthreadScheduler")).contains("Running, parallelism = " + procs);
      }
    }
  }

  private static String jcmd(String command) throws Exception {
    var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
    return (String)
        ManagementFactory.getPlatformMBeanServer().invoke(commands, command, null, null);
  }
}
