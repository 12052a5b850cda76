package dev.heddle.internal.diag;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object. Its values are numbers, booleans, null, objects, collections, or else text. */
public final class Json {
  private final Map<String, @Nullable Object> members = new LinkedHashMap<>();

  /** Adds a member, and returns this object. */
  public Json put(String name, @Nullable Object value) {
    members.put(name, value);
    return this;
  }

  @Override
  public String toString() {
    var out = new StringBuilder();
    write(this, out);
    return out.toString();
  }

  private static void write(@Nullable Object value, StringBuilder out) {
    String separator = "";
    if (value instanceof Json object) {
      out.append('{');
      for (var member : object.members.entrySet()) {
        write(
            member.getValue(),
            out.append(separator).append(Text.quote(member.getKey())).append(':'));
        separator = ",";
      }
      out.append('}');
    } else if (value instanceof Collection<?> items) {
      out.append('[');
      for (Object item : items) {
        write(item, out.append(separator));
        separator = ",";
      }
      out.append(']');
    } else if (value == null || value instanceof Number || value instanceof Boolean) {
      out.append(value);
    } else {
      out.append(Text.quote(value.toString()));
    }
  }
}
