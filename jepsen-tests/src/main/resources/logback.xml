<!-- For the harness. Its nodes are given the node's own configuration. -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="io.belfry.jepsen" level="INFO"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
