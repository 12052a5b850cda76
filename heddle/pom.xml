<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.heddle</groupId>
    <artifactId>heddle-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>heddle</artifactId>
  <name>Heddle</name>
  <description>Go's runtime for the JVM: scheduler, preemption and network poller.</description>

  <properties>
    <agent.test>*UnderAgent</agent.test>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.23.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.conscrypt</groupId>
      <artifactId>conscrypt-openjdk-uber</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <version>3.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>heddle</finalName>
    <resources>
      <resource>
        <directory>..</directory>
        <includes>
          <include>LICENSE</include>
        </includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <!-- Linking a concatenation at run time takes milliseconds, and locks that sysmon must not wait for. -->
            <arg>-XDstringConcat=inline</arg>
          </compilerArgs>
        </configuration>
        <executions>
          <execution>
            <!-- The one class that the agent defines inside java.base. The goal "compile" would
                 take its output folder for the whole artifact's. -->
            <id>bridge</id>
            <phase>process-resources</phase>
            <goals>
              <goal>testCompile</goal>
            </goals>
            <configuration>
              <skip>false</skip>
              <useIncrementalCompilation>false</useIncrementalCompilation>
              <useModulePath>false</useModulePath>
              <compileSourceRoots>
                <root>${project.basedir}/src/bridge/java</root>
              </compileSourceRoots>
              <outputDirectory>${project.build.outputDirectory}/META-INF/heddle</outputDirectory>
              <compilerArgs combine.children="append">
                <arg>--patch-module=java.base=${project.basedir}/src/bridge/java</arg>
                <arg>${errorprone.bridge}</arg>
              </compilerArgs>
            </configuration>
          </execution>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <useModulePath>false</useModulePath>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <configuration>
              <forceCreation>true</forceCreation>
              <excludes>
                <exclude>module-info.class</exclude>
              </excludes>
              <archive>
                <!-- Inflating its classes would slow every start by 6 ms. -->
                <compress>false</compress>
                <manifest>
                  <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
                </manifest>
                <manifestEntries>
                  <Premain-Class>dev.heddle.internal.agent.Agent</Premain-Class>
                  <Can-Retransform-Classes>true</Can-Retransform-Classes>
                </manifestEntries>
              </archive>
            </configuration>
          </execution>
          <execution>
            <id>javadoc</id>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <classifier>javadoc</classifier>
              <classesDirectory>${project.build.directory}/apidocs</classesDirectory>
              <skipIfEmpty>true</skipIfEmpty>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <!-- The jar and Javadoc plugins would read the module descriptor with Maven's JDK, which may be older. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <!-- Any JVM must be able to load these two, if only to say that it is too old. -->
            <id>entry-point</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>javac</executable>
              <classpathScope>compile</classpathScope>
              <commandlineArgs>-J-XX:TieredStopAtLevel=1 --release 8 -g -Xlint:-options -proc:none -implicit:none -cp %classpath -d target/classes src/main/java/dev/heddle/internal/agent/Agent.java src/main/java/dev/heddle/internal/os/Warnings.java</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>add-module-descriptor</id>
            <phase>package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>jar</executable>
              <workingDirectory>${project.build.directory}</workingDirectory>
              <commandlineArgs>--update --file heddle.jar -C classes module-info.class</commandlineArgs>
            </configuration>
          </execution>
          <execution>
            <id>javadoc</id>
            <phase>prepare-package</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <skip>${quick}</skip>
              <executable>javadoc</executable>
              <classpathScope>compile</classpathScope>
              <commandlineArgs>-quiet -Werror -Xdoclint:all,-missing -d target/apidocs -p %classpath --module-source-path dev.heddle=src/main/java --module dev.heddle</commandlineArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <useModulePath>false</useModulePath>
          <argLine>${library.flags}</argLine>
        </configuration>
      </plugin>
      <plugin>
        <!-- Tests named *IT run after packaging, and start JVMs on the real jar. -->
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <useModulePath>false</useModulePath>
          <argLine>${library.flags}</argLine>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
          <execution>
            <!-- Tests named *UnderAgent use the JDK's API alone, in a JVM that has the agent. -->
            <id>under-agent</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <test>${agent.test}</test>
              <argLine>-javaagent:${project.build.directory}/heddle.jar -Dheddle.required --enable-native-access=ALL-UNNAMED</argLine>
              <summaryFile>${project.build.directory}/failsafe-reports/under-agent.xml</summaryFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
