package dev.heddle;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.heddle");

  private static final List<String> FROM_THE_TOP =
      List.of(
          "dev.heddle.internal.agent",
          "dev.heddle.internal.agent.patch",
          "dev.heddle.internal.agent.preempt",
          "dev.heddle.internal.agent.bytecode",
          "dev.heddle.diag",
          "dev.heddle.internal.diag.tool",
          "dev.heddle.internal.diag.trace",
          "dev.heddle.internal.diag.dump",
          "dev.heddle.internal.diag",
          "dev.heddle.websocket",
          "dev.heddle.net..",
          "dev.heddle",
          "dev.heddle.internal.pool",
          "dev.heddle.internal.sched",
          "dev.heddle.internal.sched.observe",
          "dev.heddle.internal.sched.queue",
          "dev.heddle.internal.sched.policy",
          "dev.heddle.internal.config",
          "dev.heddle.internal.poll..",
          "dev.heddle.internal.timer..",
          "dev.heddle.internal.os..",
          "dev.heddle.internal.jdk..");

  @Test
  void importsPointDown() {
    for (int layer = 1; layer < FROM_THE_TOP.size(); layer++) {
      noClasses()
          .that()
          .resideInAPackage(FROM_THE_TOP.get(layer))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(FROM_THE_TOP.subList(0, layer).toArray(String[]::new))
          .allowEmptyShould(true)
          .check(PRODUCT);
    }
  }

  @Test
  void thePolicyKnowsNoThreadAndNoClock() {
    noClasses()
        .that()
        .resideInAPackage("dev.heddle.internal.sched.policy")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "java.lang.(Thread|System|Runtime)|java.util.concurrent.*"
                + "|dev.heddle.internal.(timer|os|jdk).*")
        .check(PRODUCT);
  }

  @Test
  void webSocketIsBuiltOnThePublicApi() {
    noClasses()
        .that()
        .resideInAPackage("dev.heddle.websocket")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.heddle.internal..")
        .check(PRODUCT);
  }

  @Test
  void everyClassIsInALayer() {
    noClasses()
        .should()
        .resideOutsideOfPackages(FROM_THE_TOP.toArray(String[]::new))
        .check(PRODUCT);
  }

  @Test
  void systemCallsAndJdkInternalsStayInTheirPackages() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.heddle.internal.os..")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(Linker.class)
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.heddle.internal.jdk..")
        .should()
        .callMethod(MethodHandles.class, "privateLookupIn", Class.class, MethodHandles.Lookup.class)
        .check(PRODUCT);
  }
}
