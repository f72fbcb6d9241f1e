<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.tilesmith</groupId>
    <artifactId>tilesmith-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <!-- JCuda links NVRTC 12, which a host with only a driver, or with CUDA 13, lacks. -->
  <artifactId>tilesmith-nvrtc</artifactId>
  <description>NVIDIA's two NVRTC libraries for Linux on x86-64, unmodified</description>

  <licenses>
    <license>
      <name>NVIDIA CUDA Toolkit End User License Agreement</name>
      <url>https://docs.nvidia.com/cuda/eula/</url>
    </license>
  </licenses>

  <properties>
    <nvrtc.version>12.9</nvrtc.version>
  </properties>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
      <resource>
        <directory>..</directory>
        <targetPath>META-INF</targetPath>
        <includes>
          <include>NOTICE</include>
        </includes>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <id>unpack-nvrtc</id>
            <phase>process-resources</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>org.bytedeco</groupId>
                  <artifactId>cuda-redist</artifactId>
                  <version>${nvrtc.version}-9.10-1.5.12</version>
                  <classifier>linux-x86_64</classifier>
                  <includes>**/libnvrtc.so.12,**/libnvrtc-builtins.so.*</includes>
                  <outputDirectory>${nvrtc.directory}</outputDirectory>
                  <fileMappers>
                    <org.codehaus.plexus.components.io.filemappers.FlattenFileMapper/>
                  </fileMappers>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <!-- Deflating 113 MB would slow every build and the first run. -->
            <compress>false</compress>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
