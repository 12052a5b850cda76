package dev.heddle.internal.agent;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StartUpClassesTest {
  @Test
  void everyNameIsThatOfAClass() {
    assertThat(StartUpClasses.names())
        .doesNotHaveDuplicates()
        .isNotEmpty()
        .filteredOn(name -> getClass().getResource("/" + name.replace('.', '/') + ".class") == null)
        .isEmpty();
  }
}
