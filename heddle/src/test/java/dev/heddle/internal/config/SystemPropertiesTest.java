package dev.heddle.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SystemPropertiesTest {
  private static SystemProperties with(String name, String value) {
    var properties = new Properties();
    properties.setProperty("heddle." + name, value);
    return new SystemProperties(properties);
  }

  @ParameterizedTest
  @ValueSource(strings = {"5", "5ms", " 5 MS ", "5000us", "5_000µs", "0.005s", "PT0.005S"})
  void aTimeHasManySpellings(String value) {
    assertThat(with("slice", value).scheduler(false).slice()).isEqualTo(Duration.ofMillis(5));
  }

  @ParameterizedTest
  @CsvSource({
    "procs, 0, 1 to 4096",
    "procs, two, 1 to 4096",
    "maxThreads, -1, whole number",
    "slice, 5 parsecs, 10ms",
    "slice, 10us, at least 1ms",
    "schedtrace, often, 10ms",
    "traceLimit, 12, at least 4k",
    "poller, kqueue, nio"
  })
  void aBadValueIsNamedWithWhatIsAccepted(String name, String value, String accepted) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> with(name, value).scheduler(false))
        .withMessageContainingAll("heddle." + name + "=" + value, accepted);
  }

  @Test
  void otherSettingsHaveTheirOrdinarySpellings() {
    assertThat(with("poller", "NIO").scheduler(false).poller()).isEqualTo(Settings.PollerKind.NIO);
    assertThat(with("maxThreads", "10_000").scheduler(false).maxThreads()).isEqualTo(10_000);
    assertThat(with("schedtrace", "1000").schedtrace()).isEqualTo(Duration.ofSeconds(1));
    assertThat(with("schedtrace", "off").schedtrace()).isNull();
    assertThat(with("traceLimit", "1.5 GiB").traceLimit()).isEqualTo(3L << 29);
    assertThat(with("traceLimit", "64MB").traceLimit()).isEqualTo(64 << 20);
    assertThat(with("required", "").required()).isTrue();
    assertThat(with("required", "No").required()).isFalse();
    assertThat(with("exclude", "a.b, c.d.*;e/f/ g.H,").excluded())
        .containsExactly("a/b", "c/d", "e/f", "g/H");
    assertThat(with("exclude", "*").excluded()).containsExactly("");
  }
}
