<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>pgahead</groupId>
    <artifactId>pgahead-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>pgahead-benchmarks</artifactId>
  <description>Side-by-side runs of pgahead and its peers</description>

  <properties>
    <lint>-Xlint:all,-requires-automatic,-classfile</lint>
  </properties>

  <dependencies>
    <dependency>
      <groupId>pgahead</groupId>
      <artifactId>pgahead-app</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-core</artifactId>
      <version>10.6.0</version>
    </dependency>
  </dependencies>

  <build>
    <finalName>pgahead-benchmarks</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
