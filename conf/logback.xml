<?xml version="1.0" encoding="UTF-8"?>
<!--
  A node logs to standard output, for systemd or a container runtime to keep. If BELFRY_LOG_DIR is
  set, as it is under bin/start.sh, it logs to rotating files in that directory instead.
-->
<configuration>
  <property name="LINE" value="%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level [%thread] %logger{0}: %msg%n"/>

  <condition class="ch.qos.logback.core.boolex.IsPropertyDefinedCondition">
    <key>BELFRY_LOG_DIR</key>
  </condition>
  <if>
    <then>
      <appender name="log" class="ch.qos.logback.core.rolling.RollingFileAppender">
        <file>${BELFRY_LOG_DIR}/belfry.log</file>
        <rollingPolicy class="ch.qos.logback.core.rolling.FixedWindowRollingPolicy">
          <fileNamePattern>${BELFRY_LOG_DIR}/belfry.%i.log</fileNamePattern>
          <minIndex>1</minIndex>
          <maxIndex>5</maxIndex>
        </rollingPolicy>
        <triggeringPolicy class="ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy">
          <maxFileSize>10MB</maxFileSize>
        </triggeringPolicy>
        <encoder>
          <charset>UTF-8</charset>
          <pattern>${LINE}</pattern>
        </encoder>
      </appender>
    </then>
    <else>
      <appender name="log" class="ch.qos.logback.core.ConsoleAppender">
        <encoder>
          <charset>UTF-8</charset>
          <pattern>${LINE}</pattern>
        </encoder>
      </appender>
    </else>
  </if>

  <!-- Passes these levels on to java.util.logging, which gRPC and protobuf use. -->
  <contextListener class="ch.qos.logback.classic.jul.LevelChangePropagator"/>

  <logger name="io.belfry" level="${BELFRY_LOG_LEVEL:-INFO}"/>

  <!--
    JRaft reports every vote and every failed call to a member that is down. Belfry logs changes of
    leader and fatal errors itself. Set BELFRY_RAFT_LOG_LEVEL=INFO to follow an election.
  -->
  <logger name="com.alipay.sofa.jraft" level="${BELFRY_RAFT_LOG_LEVEL:-ERROR}"/>

  <root level="WARN">
    <appender-ref ref="log"/>
  </root>
</configuration>
