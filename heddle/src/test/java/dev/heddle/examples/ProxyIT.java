package dev.heddle.examples;

import static dev.heddle.examples.Example.line;
import static dev.heddle.examples.Example.send;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.Context;
import dev.heddle.ErrGroup;
import dev.heddle.net.Conn;
import dev.heddle.net.Listener;
import dev.heddle.testing.Await;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32C;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

final class ProxyIT {
  private static final int MEGABYTES = 192;

  private static Duration cpu(Process process) {
    return process.info().totalCpuDuration().orElseThrow();
  }

  /** The stream is six times the proxy's heap. */
  @ParameterizedTest
  @ValueSource(strings = {"epoll", "nio"})
  void aStalledSinkStallsTheSourceAndThenGetsEverything(String poller) throws Exception {
    var flags = List.of("-Xmx32m", "-Dheddle.poller=" + poller);
    var written = new AtomicInteger();
    try (Listener listener = Listener.listen("127.0.0.1:0");
        var proxy = new Example("Proxy", flags, Integer.toString(listener.port()));
        Conn source = proxy.dial();
        Conn sink = listener.accept();
        ErrGroup group = ErrGroup.open(Context.background())) {
      group.go(
          () -> {
            var sum = new CRC32C();
            var block = new byte[1 << 20];
            for (new Random(1).nextBytes(block); written.get() < MEGABYTES; ) {
              block[0] = (byte) written.incrementAndGet();
              sum.update(block);
              source.write(block);
            }
            source.closeWrite();
            assertThat(line(source)).isEqualTo(Long.toString(sum.getValue()));
            assertThat(source.read(block)).isEqualTo(-1);
          });
      Await.until(
          "the source is stalled and the proxy idles",
          () -> {
            int before = written.get();
            Duration used = cpu(proxy.process);
            Thread.sleep(1000);
            return written.get() == before && cpu(proxy.process).minus(used).toMillis() < 100;
          });
      assertThat(written).hasValueBetween(1, MEGABYTES / 2);
      var sum = new CRC32C();
      var buffer = new byte[1 << 16];
      for (int count; (count = sink.read(buffer)) >= 0; ) {
        sum.update(buffer, 0, count);
      }
      send(sink, sum.getValue() + "\n");
      sink.close();
      group.await();
    }
  }
}
