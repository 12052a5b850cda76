package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class AddressTest {
  @ParameterizedTest
  @CsvSource({
    "127.0.0.1:80, 127.0.0.1:80",
    "' tcp://127.0.0.1:65535 ', 127.0.0.1:65535",
    "[::1]:80, [0:0:0:0:0:0:0:1]:80",
    "[::ffff:127.0.0.2]:1, 127.0.0.2:1",
    ":80, 127.0.0.1:80",
    "*:80, 127.0.0.1:80",
    "0.0.0.0:80, 127.0.0.1:80",
    "[::]:80, [0:0:0:0:0:0:0:1]:80",
    "unix:/run/a:1, unix:/run/a:1",
    "unix:///run/a, unix:/run/a",
    "unix:relative, unix:relative"
  })
  void aDestinationNeedsNoLookup(String spelling, String meaning) {
    assertThat(Address.format(Address.parse(spelling).toReach().known())).isEqualTo(meaning);
  }

  @ParameterizedTest
  @ValueSource(strings = {"localhost", "1password.test", "a_b"})
  void aNameIsLeftForTheResolver(String name) {
    assertThat(Address.parse(name + ":443")).isEqualTo(new Address(name, 443, null));
  }

  @ParameterizedTest
  @CsvSource({
    "'', no port",
    "8080, no port",
    "[::1], no port",
    "host:, port from 0",
    "host:http, port from 0",
    "host:65536, port from 0",
    "host:-1, port from 0",
    "host:4294967295, port from 0",
    "::1:80, too many colons",
    "[host]:80, no IPv6 address",
    "unix:, no path"
  })
  void aMalformedAddressIsRefusedWithItsFault(String spelling, String fault) {
    assertThatThrownBy(() -> Address.parse(spelling))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll('"' + spelling + '"', fault, "HOST:PORT");
  }
}
