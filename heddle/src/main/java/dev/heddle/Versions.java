package dev.heddle;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.Collections;
import java.util.Properties;
import java.util.TreeMap;

/**
 * Checks that the agent and the program use one version of Heddle. The agent's classes shadow a
 * copy inside a fat jar, so a program built against another version would fail in obscure ways.
 */
final class Versions {
  private static final String RESOURCE = "META-INF/maven/dev.heddle/heddle/pom.properties";

  private Versions() {}

  /** Throws if the caller's class loader sees two versions. */
  static void requireOne() {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    if (loader == null) {
      return;
    }
    var places = new TreeMap<String, URL>();
    try {
      for (URL place : Collections.list(loader.getResources(RESOURCE))) {
        var properties = new Properties();
        try (InputStream in = place.openStream()) {
          properties.load(in);
        }
        places.put(properties.getProperty("version", "unknown"), place);
      }
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
    if (places.size() > 1) {
      throw new LinkageError(
          "Heddle's agent and the program's copy must be the same version, but there are "
              + places);
    }
  }
}
