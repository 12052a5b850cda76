<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.heddle</groupId>
    <artifactId>heddle-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>heddle-stress</artifactId>
  <name>Heddle stress tests</name>
  <description>The run queue, the idle list and the poll slot under jcstress.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <jcstress.version>0.16</jcstress.version>
    <!-- One JVM a test. Short strides keep the two actors on the same object. -->
    <stress.options>-iters 1 -time 400 -strideSize 4 -strideCount 1024 -sc false -af NONE -pth false -jvmArgs -XX:+UseSerialGC</stress.options>
    <stress.timeout>10m</stress.timeout>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.heddle</groupId>
      <artifactId>heddle</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jcstress</groupId>
      <artifactId>jcstress-core</artifactId>
      <version>${jcstress.version}</version>
      <scope>test</scope>
    </dependency>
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
  </dependencies>

  <build>
    <!-- There is no product here, so the tests' classes are the only ones. -->
    <outputDirectory>${project.basedir}/target/test-classes</outputDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <generatedTestSourcesDirectory>${project.build.directory}/generated-sources/jcstress</generatedTestSourcesDirectory>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jcstress</groupId>
              <artifactId>jcstress-core</artifactId>
              <version>${jcstress.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED</argLine>
          <!-- The count of each outcome is in results/index.html there. -->
          <workingDirectory>${project.build.directory}</workingDirectory>
          <redirectTestOutputToFile>true</redirectTestOutputToFile>
          <systemPropertyVariables>
            <stress.options>${stress.options}</stress.options>
            <junit.jupiter.execution.timeout.default>${stress.timeout}</junit.jupiter.execution.timeout.default>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Each test interpreted, under each compiler, and with the optimiser's choices shuffled. -->
      <id>stress</id>
      <properties>
        <stress.options>-iters 5 -time 1000 -fsm 2 -strideSize 4 -strideCount 1024 -sc false</stress.options>
        <stress.timeout>2h</stress.timeout>
      </properties>
    </profile>
  </profiles>
</project>
