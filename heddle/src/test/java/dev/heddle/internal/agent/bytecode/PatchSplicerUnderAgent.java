package dev.heddle.internal.agent.bytecode;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.heddle.internal.jdk.Patch;
import dev.heddle.internal.jdk.Patch.Kind;
import dev.heddle.internal.jdk.Release;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PatchSplicerUnderAgent {
  private static final String OBJECT = "java.lang.Object";

  private static byte[] bytesOf(String type) throws IOException {
    try (InputStream in =
        Object.class.getResourceAsStream("/" + type.replace('.', '/') + ".class")) {
      return in.readAllBytes();
    }
  }

  /** The optional ones would otherwise fail in silence. */
  @Test
  void everyPatchOfThisReleaseFindsItsPlace() throws IOException {
    Release release = Release.CURRENT;
    var byClass =
        Stream.of(release.schedulerPatches(), release.optionalPatches(), release.socketPatches())
            .flatMap(List::stream)
            .collect(groupingBy(Patch::owner));
    assertThat(byClass).hasSizeGreaterThanOrEqualTo(5);
    for (var patches : byClass.entrySet()) {
      byte[] patched = PatchSplicer.apply(bytesOf(patches.getKey()), patches.getValue());
      assertThat(patched).asString().contains("HeddleBridge");
    }
  }

  @Test
  void aClassIsLeftAloneUnlessEveryPatchMatches() throws IOException {
    byte[] bytes = bytesOf(OBJECT);
    var matching = new Patch(Kind.REDIRECT, OBJECT, "wait()V", "wait(J)V", "hook");
    for (Patch absent :
        List.of(
            new Patch(Kind.FORWARD, OBJECT, "wait(I)V", "", "hook"),
            new Patch(Kind.PREFIX, OBJECT, "notify()V", "", "hook"),
            new Patch(Kind.DROP, OBJECT, "toString()Ljava/lang/String;", "start()V", "hook"))) {
      assertThatIllegalStateException()
          .isThrownBy(() -> PatchSplicer.apply(bytes, List.of(matching, absent)))
          .withMessageContaining("has no")
          .withMessageContaining(absent.method());
      assertThat(bytes).isEqualTo(bytesOf(OBJECT));
    }
  }
}
