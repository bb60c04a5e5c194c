<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <include file="${belfry.root}/conf/logback.xml"/>
  <logger name="io.belfry" level="${BELFRY_LOG_LEVEL:-WARN}"/>
</configuration>
