<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n%ex{3}</pattern>
    </encoder>
  </appender>
  <!-- Several tests make start-up fail on purpose. -->
  <logger name="org.springframework.context.annotation" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
