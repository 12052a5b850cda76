package dev.heddle.diag;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.heddle.diag.planted.Faults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Reads dumps and traces with a strict parser. */
final class Outputs {
  static final String FAULTS = Faults.class.getName() + ".";

  private static final ObjectMapper PARSER =
      new ObjectMapper().enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private Outputs() {}

  static JsonNode parse(String json) throws IOException {
    assertHarmless(json);
    return PARSER.readTree(json);
  }

  static JsonNode parse(Path file) throws IOException {
    return parse(Files.readString(file));
  }

  /** The elements of an array whose {@code field} reads {@code value}. */
  static List<JsonNode> where(JsonNode array, String field, String value) {
    return array.valueStream().filter(item -> item.path(field).asText().equals(value)).toList();
  }

  /** The one element of an array whose {@code field} reads {@code value}. */
  static JsonNode only(JsonNode array, String field, String value) {
    List<JsonNode> found = where(array, field, value);
    assertThat(found).as("%s = %s in %s", field, value, array).hasSize(1);
    return found.getFirst();
  }

  static void assertHarmless(String output) {
    assertThat(output).doesNotContain("\u001b", "\u009b", "\u202e", "c\nd");
  }
}
