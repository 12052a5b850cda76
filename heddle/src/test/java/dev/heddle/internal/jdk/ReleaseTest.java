package dev.heddle.internal.jdk;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReleaseTest {
  @ParameterizedTest
  @ValueSource(ints = {22, 23, 24, 29, 33})
  void anUnknownReleaseIsRefusedByName(int feature) {
    assertThat(Release.refusal(feature, "disallow")).contains("JDK " + feature);
  }

  @ParameterizedTest
  @ValueSource(ints = {21, 25, 26, 27, 28})
  void aKnownOneIsRefusedOnlyIfItMayGetASecurityManager(int feature) {
    assertThat(Release.refusal(feature, "disallow")).isNull();
    assertThat(Release.refusal(feature, "")).contains("java.security.manager");
  }
}
