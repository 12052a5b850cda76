import org.jspecify.annotations.NullMarked;

/** Go's runtime for the JVM: a G/M/P scheduler with preemption and an integrated network poller. */
@NullMarked
module dev.heddle {
  requires static java.management;
  requires static jdk.attach;
  requires static jdk.jfr;
  requires static org.jspecify;
  requires java.instrument;

  exports dev.heddle;
  exports dev.heddle.net;
  exports dev.heddle.websocket;
  exports dev.heddle.diag;
  exports dev.heddle.internal.agent to
      java.instrument;
}
