package dev.heddle;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.testing.Jvm;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * The product is compiled against the API of JDK 25, and must use only what 21 has. The compiler's
 * own record of each release's API says what that is.
 */
class OldestJdkTest {
  /** The epoll back end and pauses, which are not used on 21, may use its successors' FFM. */
  private static final Set<String> LATER_FFM =
      Set.of("Epoll", "EpollSocket", "Errno", "Jvmti", "LinuxFileSource", "Syscall");

  private Map<String, Path> api;

  @Test
  void everyClassAndMemberOfTheJdkThatIsUsedIsIn21() throws Exception {
    var missing = new ArrayList<String>();
    Path signatures = Path.of(System.getProperty("java.home"), "lib", "ct.sym");
    try (var releases = FileSystems.newFileSystem(signatures);
        Stream<Path> known = Files.walk(releases.getPath("/"));
        Stream<Path> product = Files.walk(Jvm.sourceOf(Go.class).resolve("dev"))) {
      // A folder is named for the releases that it describes, and 21 in base 36 is L.
      api =
          known
              .filter(
                  path -> path.getNameCount() > 3 && path.toString().matches("/\\w*L\\w*/.*\\.sig"))
              .collect(
                  toMap(
                      path -> path.toString().replaceAll("^/.*?/.*?/|\\.sig$", ""), path -> path));
      assertThat(has("java/net/InetAddress", "getByName(Ljava/lang/String;)Ljava/net/InetAddress;"))
          .isTrue();
      assertThat(has("java/net/InetAddress", "ofLiteral(Ljava/lang/String;)Ljava/net/InetAddress;"))
          .isFalse();
      for (Path file : product.filter(Files::isRegularFile).toList()) {
        String user = file.getFileName().toString().replaceAll("[$.].*", "");
        for (PoolEntry entry : ClassFile.of().parse(file).constantPool()) {
          String lack = lackOf(entry);
          if (lack != null
              && !(lack.startsWith("java/lang/foreign/") && LATER_FFM.contains(user))) {
            missing.add(user + " uses " + lack);
          }
        }
      }
    }
    assertThat(missing).isEmpty();
  }

  private String lackOf(PoolEntry entry) throws IOException {
    if (entry instanceof ClassEntry type
        && isJdks(type)
        && !api.containsKey(type.asInternalName())) {
      return type.asInternalName();
    } else if (entry instanceof MemberRefEntry use && isJdks(use.owner())) {
      String owner = use.owner().asInternalName();
      String member = use.name().stringValue() + use.type().stringValue();
      boolean takesAnyType = owner.matches("java/lang/invoke/(Method|Var)Handle");
      return takesAnyType || has(owner, member) ? null : owner + "." + member;
    }
    return null;
  }

  private static boolean isJdks(ClassEntry type) {
    return type.asInternalName().matches("(javax?|jdk|com/sun)/.*");
  }

  private boolean has(String type, String member) throws IOException {
    if (!api.containsKey(type)) {
      return false;
    }
    ClassModel model = ClassFile.of().parse(api.get(type));
    boolean found =
        Stream.concat(
                model.methods().stream()
                    .map(method -> method.methodName().stringValue() + method.methodType()),
                model.fields().stream()
                    .map(field -> field.fieldName().stringValue() + field.fieldType()))
            .anyMatch(member::equals);
    for (ClassEntry parent :
        Stream.concat(model.superclass().stream(), model.interfaces().stream()).toList()) {
      found = found || has(parent.asInternalName(), member);
    }
    return found;
  }
}
