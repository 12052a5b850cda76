package dev.heddle.compatibility.differential;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import javax.crypto.Cipher;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import javax.xml.xpath.XPathFactory;
import org.w3c.dom.Document;
import org.xml.sax.InputSource;

/** Each method is a {@link Library} that spends its time in the JDK's own code. */
final class JdkLibraries {
  private static final Pattern REPEATS = Pattern.compile("\\b(\\w+)\\b(?: \\w+){0,8}? \\1\\b");

  private JdkLibraries() {}

  static String collections(SplittableRandom random) {
    List<String> words = Library.words(random, 10_000);
    var sorted = new ArrayList<>(words);
    Collections.sort(sorted);
    var heap = new PriorityQueue<>(words);
    var drained = new ArrayList<String>();
    while (!heap.isEmpty()) {
      drained.add(heap.remove());
    }
    Map<String, Long> counts =
        words.stream().collect(Collectors.groupingBy(word -> word, Collectors.counting()));
    var ordered = new TreeMap<>(counts);
    return sorted.equals(drained) + " " + new ConcurrentHashMap<>(counts).equals(ordered) + ordered;
  }

  static String regex(SplittableRandom random) {
    return REPEATS.matcher(String.join(" ", Library.words(random, 5_000))).replaceAll("<$1>");
  }

  static String xml(SplittableRandom random) throws Exception {
    String text =
        Library.words(random, 1_500).stream()
            .map(word -> "<item size='" + word.length() + "'>" + word + " &amp; more</item>")
            .collect(Collectors.joining("", "<list>", "</list>"));
    Document document =
        DocumentBuilderFactory.newDefaultInstance()
            .newDocumentBuilder()
            .parse(new InputSource(new StringReader(text)));
    var written = new StringWriter();
    TransformerFactory.newDefaultInstance()
        .newTransformer()
        .transform(new DOMSource(document), new StreamResult(written));
    return XPathFactory.newDefaultInstance().newXPath().evaluate("sum(//@size)", document)
        + written;
  }

  static String crypto(SplittableRandom random) throws Exception {
    var password = new PBEKeySpec("password".toCharArray(), bytes(random, 16), 5_000, 256);
    byte[] key =
        SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(password).getEncoded();
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        Cipher.ENCRYPT_MODE,
        new SecretKeySpec(key, "AES"),
        new GCMParameterSpec(128, bytes(random, 12)));
    byte[] sealed = cipher.doFinal(bytes(random, 100_000));
    var digest = new BigInteger(1, MessageDigest.getInstance("SHA-512").digest(sealed));
    return digest.modPow(digest, new BigInteger(1, bytes(random, 256)).setBit(0)).toString();
  }

  static String zip(SplittableRandom random) throws IOException {
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      out.write(String.join(" ", Library.words(random, 25_000)).getBytes(UTF_8));
    }
    try (var in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
      return Arrays.hashCode(packed.toByteArray()) + new String(in.readAllBytes(), UTF_8);
    }
  }

  private static byte[] bytes(SplittableRandom random, int count) {
    var bytes = new byte[count];
    random.nextBytes(bytes);
    return bytes;
  }
}
