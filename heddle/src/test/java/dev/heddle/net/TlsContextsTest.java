package dev.heddle.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.testing.Jvm;
import dev.heddle.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The files are made by OpenSSL, as users' are. */
final class TlsContextsTest {
  private static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

  @TempDir private Path folder;

  @BeforeEach
  void needsOpenssl() {
    Programs.assumeInstalled("openssl");
  }

  private void openssl(String arguments) throws Exception {
    var command = new ProcessBuilder(("openssl " + arguments).split(" +", -1));
    Jvm.finish(command.directory(folder.toFile())).succeeded();
  }

  /** Makes NAME.crt and NAME.key. */
  private void issue(String name, String kind, String signer) throws Exception {
    openssl(
        "req -x509 -nodes -newkey %s -keyout %2$s.key -out %2$s.crt -subj /CN=%2$s -addext subjectAltName=IP:127.0.0.1%3$s"
            .formatted(
                kind,
                name,
                signer == null ? "" : " -CA %1$s.crt -CAkey %1$s.key".formatted(signer)));
  }

  private Path file(String name) {
    return folder.resolve(name);
  }

  /** The name that the client sees in the server's certificate, once they have talked. */
  private static String talk(SSLContext server, SSLContext client, boolean mutual)
      throws IOException {
    Server.Builder builder = Server.builder().onRequest(conn -> conn.write(conn.readExactly(6)));
    builder.tls(server, parameters -> parameters.setNeedClientAuth(mutual));
    try (Server running = builder.start(Listener.listen("127.0.0.1:0"));
        Conn conn = Dialer.builder().tls(client).build().dial("127.0.0.1:" + running.port())) {
      NetFixture.assertWorks(conn, conn);
      return conn.tlsSession().getPeerPrincipal().getName();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"rsa:2048", EC, "ec -pkeyopt ec_paramgen_curve:P-521", "ed25519"})
  void everyKindOfKeyWorksInEveryForm(String kind) throws Exception {
    issue("own", kind, null);
    SSLContext client = TlsContexts.trusting(file("own.crt"));
    assertThat(talk(TlsContexts.fromPem(file("own.crt"), file("own.key")), client, false))
        .isEqualTo("CN=own");
    openssl("pkcs8 -topk8 -in own.key -out locked.key -passout pass:secret");
    var locked = TlsContexts.builder().identity(file("own.crt"), file("locked.key"));
    assertThat(talk(locked.password("secret".toCharArray()).build(), client, false))
        .isEqualTo("CN=own");
    if (!kind.equals("ed25519")) {
      openssl("pkey -traditional -in own.key -out old.key");
      var old = TlsContexts.builder().identity(file("own.crt"), file("old.key"));
      assertThat(talk(old.build(), client, false)).isEqualTo("CN=own");
    }
  }

  @Test
  void aChainAndItsKeyMayShareAFileWithNotesAndWindowsLineEnds() throws Exception {
    issue("root", EC, null);
    issue("middle", EC, "root");
    issue("leaf", EC, "middle");
    var all = new StringBuilder("\uFEFFBag Attributes\n");
    for (String name : new String[] {"leaf.key", "leaf.crt", "middle.crt"}) {
      all.append(Files.readString(file(name))).append("# a note\n");
    }
    Path both = Files.writeString(file("both.pem"), all.toString().replace("\n", "\r\n"));
    var builder = TlsContexts.builder().identity(both, both).trust(file("root.crt"));
    SSLContext jdk = builder.build();
    SSLContext conscrypt = builder.provider(NetFixture.Conscrypted.PROVIDER).build();
    assertThat(conscrypt.getProvider()).isSameAs(NetFixture.Conscrypted.PROVIDER);
    assertThat(talk(jdk, conscrypt, true)).isEqualTo("CN=leaf");
    assertThat(talk(conscrypt, jdk, true)).isEqualTo("CN=leaf");
    issue("stranger", EC, null);
    assertThatThrownBy(() -> talk(jdk, TlsContexts.trusting(file("stranger.crt")), false))
        .isInstanceOf(SSLHandshakeException.class);
  }

  @Test
  void aWrongFileIsNamedWithItsFault() throws Exception {
    issue("one", EC, null);
    issue("two", EC, null);
    issue("other", "ed25519", null);
    openssl("pkcs8 -topk8 -in one.key -out locked.key -passout pass:secret");
    openssl("pkey -traditional -aes128 -in one.key -out old.key -passout pass:secret");
    Files.writeString(
        file("cut.crt"), Files.readString(file("one.crt")).replaceFirst("\n.*\n", "\n"));
    assertRefused("one.crt", "two.key", "two.key is not the key of the first certificate in");
    assertRefused("one.crt", "other.key", "other.key is not the key");
    assertRefused("one.key", "one.crt", "one.key has no -----BEGIN CERTIFICATE");
    assertRefused("one.crt", "one.crt", "one.crt has no -----BEGIN PRIVATE KEY");
    assertRefused("cut.crt", "one.key", "cut.crt has a malformed certificate");
    assertRefused("one.crt", "locked.key", "locked.key is encrypted, and needs its password");
    assertRefused("one.crt", "old.key", "old.key is encrypted in OpenSSL's old way");
    var wrong =
        TlsContexts.builder()
            .identity(file("one.crt"), file("locked.key"))
            .password(new char[] {'x'});
    assertThatThrownBy(wrong::build).hasMessageContaining("the password is wrong");
    assertThatThrownBy(() -> TlsContexts.trusting(file("absent")))
        .isInstanceOf(NoSuchFileException.class);
  }

  private void assertRefused(String chain, String key, String message) {
    assertThatThrownBy(() -> TlsContexts.fromPem(file(chain), file(key)))
        .isInstanceOf(GeneralSecurityException.class)
        .hasMessageContaining(message);
  }
}
