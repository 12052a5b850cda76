package dev.heddle.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/**
 * A control. With any agent at all, the JVM reports each switch of virtual threads to JVMTI, and
 * resolves its modules afresh, which changes what the JIT compiler learns about {@code HashMap}.
 */
public final class EmptyAgent {
  private EmptyAgent() {}

  /** Does nothing. */
  public static void premain(String options) {}

  /** Writes the agent's jar, which finds this class on the class path, and returns its JVM flag. */
  public static String flag() throws IOException {
    var manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().putValue("Premain-Class", EmptyAgent.class.getName());
    Path jar = Path.of("benchmarks", "target", "empty-agent.jar");
    new JarOutputStream(Files.newOutputStream(jar), manifest).close();
    return "-javaagent:" + jar;
  }
}
