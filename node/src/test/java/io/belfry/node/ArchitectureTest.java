package io.belfry.node;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.belfry.node.clock.TimeSource;
import java.security.SecureRandom;
import java.time.Clock;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TimeZone;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the node's packages apart. The root package wires them together and may use them all. */
class ArchitectureTest {
  private static final String ROOT = "io.belfry.node";
  private static final Map<String, List<String>> MAY_USE =
      Map.ofEntries(
          mayUse("wheel"),
          mayUse("clock"),
          mayUse("cron"),
          mayUse("model"),
          mayUse("security"),
          mayUse("metrics"),
          mayUse("files"),
          mayUse("net"),
          mayUse("store", "files", "model"),
          mayUse("engine", "model", "store"),
          mayUse("raft", "wheel", "clock", "cron", "files", "net", "model", "store", "engine"),
          mayUse("dispatch", "wheel", "clock", "cron", "model", "store", "engine", "raft"),
          mayUse(
              "api",
              "clock",
              "cron",
              "model",
              "security",
              "metrics",
              "net",
              "engine",
              "raft",
              "dispatch"),
          mayUse("backup", "files", "model", "store", "engine", "raft"),
          mayUse("http", "security", "metrics", "net", "api"));
  private static final Set<String> READS_CLOCK_OR_CHANCE =
      Set.of("currentTimeMillis", "nanoTime", "now", "random", "randomUUID", "shuffle");
  private static final JavaClasses NODE =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages(ROOT);

  @Test
  void everyPackageHasARule() {
    assertThat(NODE.getPackage(ROOT).getSubpackages().stream().map(JavaPackage::getRelativeName))
        .containsExactlyInAnyOrderElementsOf(MAY_USE.keySet());
  }

  @Test
  void eachPackageUsesOnlyThoseThatItMay() {
    MAY_USE.forEach(
        (name, allowed) ->
            noClasses()
                .that()
                .resideInAnyPackage(packages(name))
                .should()
                .dependOnClassesThat(
                    resideInAPackage(ROOT + "..")
                        .and(DescribedPredicate.not(resideInAnyPackage(packages(name))))
                        .and(
                            DescribedPredicate.not(
                                resideInAnyPackage(packages(allowed.toArray(String[]::new))))))
                .check(NODE));
  }

  @Test
  void theWheelAndTheClockNeedOnlyTheJdk() {
    classes()
        .that()
        .resideInAnyPackage(packages("wheel", "clock"))
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("java..", "org.jspecify..", ROOT + ".wheel..", ROOT + ".clock..")
        .check(NODE);
  }

  @Test
  void onlyRaftUsesJRaft() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("raft"))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.alipay..")
        .check(NODE);
  }

  @Test
  void onlyTheStoreUsesRocksDbOnceItIsLoaded() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("store"))
        .and()
        .doNotBelongToAnyOf(RocksDbLibrary.class)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.rocksdb..")
        .check(NODE);
  }

  @Test
  void theCoreHasNoSockets() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("wheel", "clock", "cron", "model", "store", "engine"))
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "(java\\.net|javax\\.net|io\\.grpc)\\..*|java\\.nio\\..*(Socket|Datagram).*")
        .check(NODE);
  }

  @Test
  void whatMustAgreeOnEveryReplicaReadsNoClockZoneOrChance() {
    noClasses()
        .that()
        .resideInAnyPackage(packages("wheel", "model", "store", "engine"))
        // Its secret decides only where in a table an id lies.
        .and()
        .doNotHaveSimpleName("IdHash")
        .should()
        .dependOnClassesThat(
            belongToAnyOf(
                    TimeSource.class,
                    Clock.class,
                    ZoneId.class,
                    TimeZone.class,
                    Random.class,
                    SplittableRandom.class,
                    ThreadLocalRandom.class,
                    SecureRandom.class)
                .or(resideInAPackage("java.util.random..")))
        .orShould()
        .accessTargetWhere(
            DescribedPredicate.<JavaAccess<?>>describe(
                "the JDK reads a clock or draws a number",
                access ->
                    access.getTargetOwner().getPackageName().startsWith("java.")
                        && READS_CLOCK_OR_CHANCE.contains(access.getName())))
        .check(NODE);
  }

  private static Map.Entry<String, List<String>> mayUse(String name, String... others) {
    return Map.entry(name, List.of(others));
  }

  private static String[] packages(String... names) {
    return Stream.of(names).map(name -> ROOT + "." + name + "..").toArray(String[]::new);
  }
}
