package io.belfry.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PublicApiTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("io.belfry.client");

  private static List<Class<?>> publicTypes() {
    return CLASSES.stream()
        .<Class<?>>map(JavaClass::reflect)
        .filter(PublicApiTest::isVisible)
        .toList();
  }

  private static boolean isVisible(Class<?> type) {
    return Modifier.isPublic(type.getModifiers())
        && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
  }

  private static Stream<String> signatures(Class<?> type) {
    return Stream.of(
            type.getMethods(),
            type.getConstructors(),
            type.getFields(),
            type.getGenericInterfaces(),
            new Type[] {type.getGenericSuperclass()})
        .flatMap(Arrays::stream)
        .map(
            part ->
                part instanceof java.lang.reflect.Executable code
                    ? code.toGenericString()
                    : part instanceof java.lang.reflect.Field field
                        ? field.toGenericString()
                        : String.valueOf(part));
  }

  @Test
  void noProtobufOrGrpcTypeShows() {
    String wireTypes = ".*(io\\.grpc|com\\.google|io\\.belfry\\.v1).*";
    assertThat(signatures(Exchange.class))
        .as("the check can fail")
        .anyMatch(text -> text.matches(wireTypes));
    assertThat(publicTypes()).contains(Belfry.class, Belfry.Builder.class, QueueSettings.class);
    assertThat(publicTypes().stream().flatMap(PublicApiTest::signatures))
        .noneMatch(text -> text.matches(wireTypes));
  }

  @Test
  void noPublicTypeIsARecordWhichCouldNotGainAField() {
    assertThat(publicTypes()).noneMatch(Class::isRecord);
  }

  @Test
  void nothingOfTheNodeIsUsed() {
    assertThat(
            CLASSES.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .map(dependency -> dependency.getTargetClass().getName()))
        .isNotEmpty()
        .noneMatch(name -> name.startsWith("io.belfry.node"));
  }

  @Test
  void addressesMayHaveSpacesAndRepeats() {
    assertThat(Addresses.parse(" a.example:1, [::1]:65535,a.example:1,"))
        .containsExactly("a.example:1", "[::1]:65535");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "localhost",
        "localhost:0",
        "localhost:65536",
        "http://localhost:7401",
        "localhost:7401/x",
        "me@localhost:7401",
        "a:1 b:2"
      })
  void aMalformedAddressIsNamed(String servers) {
    assertThatThrownBy(() -> Addresses.parse(servers))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(servers);
  }
}
