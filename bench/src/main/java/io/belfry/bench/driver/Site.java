package io.belfry.bench.driver;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/**
 * Where servers run.
 *
 * @param checkout the root of Belfry's checkout
 * @param directory gets a directory for each server
 * @param environment is added to that of each server
 * @param retention how long Belfry's queues remember a finished id
 */
public record Site(
    Path checkout, Path directory, Map<String, String> environment, Duration retention) {}
