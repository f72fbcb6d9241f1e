<?xml version="1.0" encoding="UTF-8"?>
<!-- A project of its own. After `mvn install` of Tilesmith, run `mvn -q compile exec:exec` here. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>example</groupId>
  <artifactId>application</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>25</maven.compiler.release>
    <main>example.Application</main>
  </properties>

  <dependencies>
    <!-- The operators. The runtime, the compiler and NVRTC come with them. -->
    <dependency>
      <groupId>dev.tilesmith</groupId>
      <artifactId>tilesmith-samples</artifactId>
      <version>0.1.0-SNAPSHOT</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.8.1</version>
        <configuration>
          <executable>${java.home}/bin/java</executable>
          <arguments>
            <argument>--enable-native-access=ALL-UNNAMED</argument>
            <argument>-classpath</argument>
            <classpath/>
            <argument>${main}</argument>
          </arguments>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
