package io.belfry.node;

import com.google.common.net.HostAndPort;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigRenderOptions;
import com.typesafe.config.ConfigValue;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Reads checked values from one HOCON object. It remembers the keys that were asked for, so that it
 * can refuse all others. An error names the file, the line, the key, its value and what it must be.
 */
final class SettingsReader {
  private final Config config;
  private final Set<String> knownKeys = new TreeSet<>();

  SettingsReader(Config config) {
    this.config = config;
  }

  /** Whether the key is set. It is a known key from now on. */
  boolean has(String key) {
    knownKeys.add(key);
    return config.hasPath(key);
  }

  /** False unless it is set. */
  boolean flag(String key) {
    return has(key) && read(key, config::getBoolean, value -> true, "true or false");
  }

  /** Empty unless it is set. */
  String text(String key) {
    return has(key) ? read(key, config::getString, value -> true, "a string") : "";
  }

  /** A list of strings that each match a pattern. Empty unless it is set. */
  List<String> words(String key, String pattern, String expected) {
    return has(key)
        ? read(
            key,
            config::getStringList,
            all -> all.stream().allMatch(it -> it.matches(pattern)),
            expected)
        : List.of();
  }

  String id(String key) {
    return read(
        key,
        config::getString,
        id -> id.matches("[A-Za-z0-9._-]{1,64}"),
        "1 to 64 letters, digits, '.', '_' or '-'");
  }

  String id(String key, String fallback) {
    return has(key) ? id(key) : fallback;
  }

  HostAndPort address(String key) {
    return read(
        key,
        k -> HostAndPort.fromString(config.getString(k)).requireBracketsForIPv6(),
        a -> a.getHost().matches("[A-Za-z0-9._:%-]+") && a.getPortOrDefault(0) > 0,
        "host:port, with a port from 1 to 65535");
  }

  HostAndPort address(String key, String fallback) {
    return has(key) ? address(key) : HostAndPort.fromString(fallback);
  }

  Path path(String key, String fallback) {
    return has(key)
        ? read(key, k -> Path.of(config.getString(k)), p -> !p.toString().isBlank(), "a path")
        : Path.of(fallback);
  }

  Duration duration(String key, Duration fallback, Duration min, Duration max) {
    return has(key)
        ? read(
            key,
            config::getDuration,
            value -> value.compareTo(min) >= 0 && value.compareTo(max) <= 0,
            "a duration from " + min.toMillis() + "ms to " + max.toMinutes() + "m")
        : fallback;
  }

  long bytes(String key, long fallback, long minBytes) {
    return has(key)
        ? read(
            key,
            config::getBytes,
            value -> value >= minBytes,
            "a size such as 64MiB, of at least " + minBytes + " bytes")
        : fallback;
  }

  int count(String key, int fallback, int min, int max) {
    return has(key)
        ? read(
            key,
            k -> Integer.valueOf(config.getString(k)),
            value -> value >= min && value <= max,
            "a whole number from " + min + " to " + max)
        : fallback;
  }

  List<SettingsReader> objects(String key) {
    return read(key, config::getConfigList, list -> !list.isEmpty(), "a list of objects").stream()
        .map(SettingsReader::new)
        .toList();
  }

  /** Empty unless it is set. A wrong value is not shown, as it may hold a secret. */
  List<SettingsReader> optionalObjects(String key) {
    try {
      return has(key)
          ? config.getConfigList(key).stream().map(SettingsReader::new).toList()
          : List.of();
    } catch (ConfigException e) {
      throw error(key, "must be a list of objects");
    }
  }

  /** The keys that were asked for so far. */
  Set<String> knownKeys() {
    return Set.copyOf(knownKeys);
  }

  /** Call it once every key has been asked for. */
  void refuseUnknownKeys() {
    for (Map.Entry<String, ConfigValue> entry : config.entrySet()) {
      if (!knownKeys.contains(entry.getKey())) {
        throw new StartupException(
            "%s: unknown setting %s; conf/belfry.conf lists them all"
                .formatted(entry.getValue().origin().description(), entry.getKey()));
      }
    }
  }

  /** An error about a key, placed at its line if it is set. */
  StartupException error(String key, String problem) {
    ConfigValue place = config.hasPath(key) ? config.getValue(key) : config.root();
    return new StartupException(place.origin().description() + ": " + key + " " + problem);
  }

  private <T> T read(String key, Function<String, T> parser, Predicate<T> valid, String expected) {
    if (!has(key)) {
      throw error(key, "is missing; it must be " + expected);
    }
    try {
      T value = parser.apply(key);
      if (valid.test(value)) {
        return value;
      }
    } catch (ConfigException | IllegalArgumentException unparsable) {
      // It gets the same message as a value that is out of range.
    }
    String found = config.getValue(key).render(ConfigRenderOptions.concise());
    throw error(key, "is " + found + "; it must be " + expected);
  }
}
