package dev.heddle.stress;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.openjdk.jcstress.JCStress;
import org.openjdk.jcstress.Options;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;

/** Runs every jcstress test of this module. */
class StressIT {
  @Test
  void noTestSeesAForbiddenOutcome() throws Exception {
    var options = new Options(System.getProperty("stress.options").split(" +"));
    assertThat(options.parse()).as("stress.options are valid").isTrue();
    var jcstress = new JCStress(options);

    jcstress.run(); // Throws on a forbidden outcome or an error.

    // It also returns normally when it could run nothing, as on a single processor.
    var results = new InProcessCollector();
    var reader = new DiskReadCollector(options.getResultFile(), results);
    reader.dump();
    reader.close();
    assertThat(results.getTestResults())
        .filteredOn(result -> result.getTotalCount() > 0)
        .extracting(TestResult::getName)
        .isNotEmpty()
        .containsAll(jcstress.getTests());
  }
}
