<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.tilesmith</groupId>
    <artifactId>tilesmith-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>tilesmith-cli</artifactId>
  <description>The tilesmith command</description>

  <dependencies>
    <dependency>
      <groupId>dev.tilesmith</groupId>
      <artifactId>tilesmith-runtime</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.tilesmith</groupId>
      <artifactId>tilesmith-samples</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Lays out target/tilesmith/{bin,lib,nvrtc}, copying only what has changed. -->
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <id>distribution</id>
            <phase>package</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <sync todir="${project.build.directory}/tilesmith">
                  <resources>
                    <fileset dir="src/dist"/>
                    <fileset dir=".." includes="LICENSE NOTICE README.md docs/"/>
                    <mappedresources>
                      <restrict>
                        <path>
                          <path refid="maven.runtime.classpath"/>
                          <pathelement location="${project.build.directory}/${project.build.finalName}.jar"/>
                        </path>
                        <name name="*.jar"/>
                        <not>
                          <name name="tilesmith-nvrtc-*"/>
                        </not>
                      </restrict>
                      <chainedmapper>
                        <flattenmapper/>
                        <globmapper from="*" to="lib/*"/>
                      </chainedmapper>
                    </mappedresources>
                    <mappedresources>
                      <fileset dir="${nvrtc.directory}" includes="lib*"/>
                      <globmapper from="*" to="nvrtc/*"/>
                    </mappedresources>
                  </resources>
                </sync>
                <chmod file="${project.build.directory}/tilesmith/bin/tilesmith" perm="755"/>
              </target>
            </configuration>
          </execution>
          <!-- Compressing NVRTC takes seconds, so the archive waits for the install phase. -->
          <execution>
            <id>archive</id>
            <phase>install</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <property name="top" value="tilesmith-${project.version}"/>
                <tar destfile="${project.build.directory}/${top}.tar.gz" compression="gzip" longfile="posix">
                  <tarfileset dir="${project.build.directory}/tilesmith" prefix="${top}" excludes="bin/"/>
                  <tarfileset dir="${project.build.directory}/tilesmith/bin" prefix="${top}/bin" filemode="755"/>
                </tar>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The runtime's test fixtures exist only in a build that compiles tests. -->
    <profile>
      <id>test-fixtures</id>
      <activation>
        <property>
          <name>!maven.test.skip</name>
        </property>
      </activation>
      <dependencies>
        <dependency>
          <groupId>dev.tilesmith</groupId>
          <artifactId>tilesmith-runtime</artifactId>
          <version>${project.version}</version>
          <type>test-jar</type>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
