package io.belfry.bench.driver;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A system that can be measured. */
public enum Subject {
  BELFRY(),
  REDIS("redis-server"),
  RABBITMQ("rabbitmq-server", "epmd"),
  REDIS_SINGLE("redis-server"),
  REDISSON("redis-server");

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<String> programs;

  Subject(String... programs) {
    this.programs = List.of(programs);
  }

  /** Lays out its servers, and starts nothing. Only Belfry comes in more than one size. */
  public Deployment layOut(Site site, int belfryNodes) throws IOException {
    return switch (this) {
      case BELFRY -> new BelfryCluster(site, belfryNodes);
      case REDIS -> new RedisServers(site, RedisServers.Setup.SYNCED);
      case RABBITMQ -> new RabbitCluster(site);
      case REDIS_SINGLE -> new RedisServers(site, RedisServers.Setup.SINGLE);
      case REDISSON -> new RedisServers(site, RedisServers.Setup.REDISSON);
    };
  }

  /** Says how to get it, if a program of its is not in these directories. */
  public Optional<String> howToInstall(String searchPath) {
    List<String> directories = Splitter.on(File.pathSeparator).splitToList(searchPath);
    return programs.stream()
        .filter(name -> directories.stream().noneMatch(in -> Files.isExecutable(Path.of(in, name))))
        .findFirst()
        .map(
            name ->
                ("%s needs %s on the PATH (Redis 7.2 or later, RabbitMQ 4). One way to get it:"
                        + " micromamba create -p DIR -c conda-forge %s, then add DIR/bin to the PATH")
                    .formatted(this, name, programs.get(0)));
  }

  /** Its name in options and reports. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
