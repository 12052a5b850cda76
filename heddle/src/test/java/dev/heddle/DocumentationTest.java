package dev.heddle;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Compiles every Java block of README.md and docs/. A block is a whole file, or the statements of a
 * method that throws Exception and sees {@link #IMPORTS}.
 */
class DocumentationTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```java\\R(.*?)^ *```");
  private static final Pattern WHOLE_FILE =
      Pattern.compile("(?m)^(import |package |(public |final )*class |void main\\()");
  private static final String IMPORTS =
      "import static dev.heddle.Go.go; import dev.heddle.*; import java.io.*;"
          + " import java.nio.file.*; import java.time.*; import java.util.*;"
          + " import java.util.concurrent.*;"
          + (Files.isDirectory(Path.of("src/main/java/dev/heddle/net"))
              ? " import dev.heddle.net.*; import dev.heddle.websocket.*;"
              : "");

  @TempDir private Path classes;

  @TestFactory
  List<DynamicTest> everyBlockCompiles() throws IOException {
    var tests = new ArrayList<DynamicTest>();
    try (Stream<Path> top = Files.list(ROOT);
        Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
      Stream<Path> pages = Stream.concat(top, docs);
      for (Path page : pages.filter(path -> path.toString().endsWith(".md")).sorted().toList()) {
        String text = Files.readString(page);
        for (var block : BLOCK.matcher(text).results().toList()) {
          String place =
              ROOT.relativize(page) + ":" + text.substring(0, block.start(1)).lines().count();
          tests.add(
              DynamicTest.dynamicTest(
                  place, () -> assertThat(errorsIn(block.group(1))).as(place).isEmpty()));
        }
      }
    }
    assertThat(tests).isNotEmpty();
    return tests;
  }

  @Test
  void aWrongBlockIsCaught() {
    assertThat(errorsIn("Chan.unbuffered().sned(1);")).contains("sned");
  }

  private String errorsIn(String block) {
    String source =
        WHOLE_FILE.matcher(block).find()
            ? block
            : IMPORTS + " class Block { void run() throws Exception { " + block + "\n}}";
    var file =
        new SimpleJavaFileObject(URI.create("string:///Block.java"), JavaFileObject.Kind.SOURCE) {
          @Override
          public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return source;
          }

          @Override
          public boolean isNameCompatible(String simpleName, Kind kind) {
            return !simpleName.endsWith("-info");
          }
        };
    var errors = new StringWriter();
    var options = List.of("-proc:none", "-d", classes.toString(), "-cp", "target/classes");
    boolean compiled =
        ToolProvider.getSystemJavaCompiler()
            .getTask(errors, null, null, options, null, List.of(file))
            .call();
    return compiled ? "" : "does not compile:\n" + errors;
  }
}
