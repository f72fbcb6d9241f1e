<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.tilesmith</groupId>
    <artifactId>tilesmith-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>tilesmith-codegen</artifactId>
  <description>From the tile IR to CUDA, and typed Java launchers</description>

  <dependencies>
    <dependency>
      <groupId>dev.tilesmith</groupId>
      <artifactId>tilesmith-dsl</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.palantir.javapoet</groupId>
      <artifactId>javapoet</artifactId>
      <version>0.23.0</version>
    </dependency>
  </dependencies>
</project>
