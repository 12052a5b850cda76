package dev.heddle.websocket;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The pages that may open a socket. A browser sends a site's cookies with an upgrade from any page,
 * and names that page's origin. Other clients name none.
 */
final class Origins {
  private static final String ANY = "*";

  /** What a browser sends for a file or a sandboxed frame. */
  private static final String OPAQUE = "null";

  private static final Pattern ORIGIN =
      Pattern.compile("([a-z][a-z0-9+.-]*)://(\\[[0-9a-f:.]+]|[a-z0-9._-]+)(:\\d{1,5})?/?");

  private final Set<String> allowed = new HashSet<>();

  /** Allows a server's own origin and these {@code others}. */
  Origins(List<String> others) {
    for (String origin : others) {
      String known = origin.equals(ANY) || origin.equals(OPAQUE) ? origin : normalize(origin);
      if (known == null) {
        throw new IllegalArgumentException(
            "the origin \""
                + origin
                + "\" is malformed; write SCHEME://HOST, SCHEME://HOST:PORT or *");
      }
      allowed.add(known);
    }
  }

  /** Whether a page of {@code origin} may reach the server that it knows as {@code host}. */
  boolean allows(String origin, String host, boolean secure) {
    String known = normalize(origin);
    if (allowed.contains(ANY) || allowed.contains(known == null ? origin : known)) {
      return true;
    }
    // A server without TLS may stand behind a proxy that has it.
    return known != null
        && (known.equals(normalize("https://" + host))
            || (!secure && known.equals(normalize("http://" + host))));
  }

  /** An origin in lower case and without its scheme's usual port, or null if it is malformed. */
  private static @Nullable String normalize(String origin) {
    Matcher parts = ORIGIN.matcher(origin.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      return null;
    }
    String scheme = parts.group(1);
    String port = parts.group(3);
    String usual = scheme.equals("https") ? ":443" : scheme.equals("http") ? ":80" : "";
    return scheme + "://" + parts.group(2) + (port == null || port.equals(usual) ? "" : port);
  }
}
