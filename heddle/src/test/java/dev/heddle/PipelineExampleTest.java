package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PipelineExampleTest {
  private static final String SHA_256_OF_ABC =
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

  @Test
  void digestsEveryFileOrStopsAtTheFirstError(@TempDir Path folder) throws Exception {
    for (int index = 0; index < 200; index++) {
      Files.writeString(folder.resolve("file" + index), "abc");
    }
    Jvm example = Jvm.library().with("../examples/Pipeline.java", folder.toString());
    assertThat(Jvm.finish(example.command()).succeeded().out().lines())
        .hasSize(200)
        .doesNotHaveDuplicates()
        .allMatch(line -> line.startsWith(SHA_256_OF_ABC));

    Jvm.Result failed = Jvm.finish(example.command(folder.resolve("absent").toString()));
    assertThat(failed.exitCode()).isEqualTo(1);
    assertThat(failed.err()).contains("NoSuchFileException", "absent");
  }
}
