<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>pgahead</groupId>
    <artifactId>pgahead-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgahead-linux</artifactId>
  <description>Every native call that pgahead makes; internal</description>

  <properties>
    <maven.test.skip>${skip.library.tests}</maven.test.skip>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
