package consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MainTest {
  @Test
  @Timeout(60)
  void runsUnderTheAgent() throws Exception {
    assertEquals("AGENT dev.heddle 7", Main.describe());
  }
}
