package dev.heddle.benchmarks.agent;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The JMH benchmark of a {@link Kernel}. */
@State(Scope.Thread)
public class Compute {
  /** What to compute. */
  @Param public Kernel kernel = Kernel.VECTOR_SUM;

  /** Whether to arm the kernel's checks first, which needs the agent and a virtual thread. */
  @Param("false")
  public boolean armed;

  private @Nullable ArmedChecks checks;

  /** Arms the checks, and leaves no other thread running. */
  @Setup
  public void arm() throws Exception {
    if (armed) {
      checks = ArmedChecks.arm(kernel);
    }
  }

  /** Fails the trial if the checks did not stay armed through the iteration. */
  @TearDown(Level.Iteration)
  public void verify() throws ReflectiveOperationException {
    if (checks != null) {
      checks.verify();
    }
  }

  /** One call of the kernel. */
  @Benchmark
  public long call() throws IOException {
    return kernel.run();
  }
}
