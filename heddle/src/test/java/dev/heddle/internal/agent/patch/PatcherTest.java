package dev.heddle.internal.agent.patch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class PatcherTest {
  private static final Patch[] ABSENT = {
    Patch.forward("poll", "(I)Z"),
    Patch.announce("close", "(Ljava/io/FileDescriptor;)V", 0, "forget"),
    Patch.dropCall("<clinit>", "()V", "launch")
  };

  @Test
  void aClassIsLeftAloneUnlessEveryPatchMatches() throws IOException {
    byte[] poller;
    try (InputStream in = Object.class.getResourceAsStream("/sun/nio/ch/Poller.class")) {
      poller = in.readAllBytes();
    }
    var matching = new Patcher.ClassPatch(List.of(Patch.forward("stopPoll", "(II)V")));
    assertThat(matching.applyTo(poller)).isNotNull();
    assertThat(matching.problem).isNull();
    for (Patch absent : ABSENT) {
      var partial = new Patcher.ClassPatch(List.of(Patch.forward("stopPoll", "(II)V"), absent));
      assertThat(partial.applyTo(poller)).isNull();
      assertThat(partial.problem).contains("has no " + absent.method);
    }
  }
}
