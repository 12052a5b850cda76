package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass(name = "{0}")
@MethodSource("plainAndSecure")
final class BackPressureTest extends NetFixture {
  private static final int MEGABYTES = 32;

  static List<Setup> plainAndSecure() {
    List<Setup> all = backEnds();
    all.addAll(setups(Transport.TLS, 2));
    return all;
  }

  @Test
  void aRelayWhoseSinkStopsForTenSecondsHoldsLittleIdlesAndLosesNothing() throws Exception {
    Pair upstream = pair();
    Pair downstream = pair();
    byte[] block = random(MEGABYTE);
    var written = new AtomicInteger();
    go(
        () -> {
          for (; written.get() < MEGABYTES; written.incrementAndGet()) {
            upstream.near().write(new byte[] {(byte) written.get()}, block);
          }
          upstream.near().closeWrite();
        });
    go(
        () -> {
          upstream.far().inputStream().transferTo(downstream.near().outputStream());
          downstream.near().closeWrite();
        });
    Await.until("the relay has stalled", () -> dispatchesDuring(Duration.ofMillis(200)) < 3);

    assertThat(dispatchesDuring(Duration.ofSeconds(10))).isLessThan(100);
    assertThat(written).hasValueLessThan(4);

    for (int index = 0; index < MEGABYTES; index++) {
      assertThat(downstream.far().readExactly(1)).containsExactly(index);
      assertSame(downstream.far().readExactly(MEGABYTE), block);
    }
    assertThat(readAll(downstream.far())).isEmpty();
  }

  private long dispatchesDuring(Duration time) throws InterruptedException {
    long before = core.snapshot().dispatches();
    Thread.sleep(time);
    return core.snapshot().dispatches() - before;
  }
}
