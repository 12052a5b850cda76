package dev.heddle.diag;

import dev.heddle.internal.config.SystemProperties;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.dump.Culprits;
import dev.heddle.internal.diag.tool.SchedTrace;
import dev.heddle.internal.diag.tool.ToolSession;
import dev.heddle.internal.jdk.JdkTools;
import dev.heddle.internal.os.Warnings;
import dev.heddle.internal.sched.observe.Observer;
import dev.heddle.internal.sched.observe.Offence;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Where the scheduler, which finds this class by name, meets the diagnostics. A program that nobody
 * looks at loads little else of them.
 */
final class RuntimeObserver implements Observer, Runnable {
  // Only the observer's thread uses these.
  private boolean answersTools;
  private boolean registered;

  @Override
  public void configure(SystemProperties settings) {
    Duration period = settings.schedtrace();
    if (period != null) {
      SchedTrace.start(period);
    }
    String file = settings.traceFile();
    if (file != null) {
      try {
        Diagnostics.startTrace(Path.of(file));
      } catch (IOException failure) {
        Warnings.print(failure.getMessage() + "; running without a trace");
      } catch (InvalidPathException | IllegalStateException failure) {
        Warnings.print("heddle.trace is ignored: " + Text.escape(failure.toString()));
      }
    }
  }

  @Override
  public void onHeartbeat() {
    if (!answersTools) {
      answersTools = true;
      ToolSession.answerTools(this);
    }
    // Making the server would cost a tenth of a second, and set up logging before the program can.
    if (!registered && JdkTools.hasPlatformMBeanServer()) {
      registered = true;
      Management.register();
    }
  }

  @Override
  public void report(Offence offence) {
    Culprits.sample(offence);
  }

  /** A JMX console may have attached while every scheduler is idle, and so has no heartbeat. */
  @Override
  public void run() {
    if (JdkTools.hasPlatformMBeanServer()) {
      Management.register();
    }
  }
}
