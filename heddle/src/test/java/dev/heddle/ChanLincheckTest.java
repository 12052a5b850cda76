package dev.heddle;

import dev.heddle.testing.Jvm;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;

/** The non-blocking operations are linearizable, over the interleavings that Lincheck explores. */
public class ChanLincheckTest {
  @Test
  void nonBlockingOperationsAreLinearizable() throws Exception {
    // Lincheck instruments the JVM that it runs in, so it gets its own.
    Jvm.plain()
        .with("-XX:+EnableDynamicAgentLoading", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
        .run(ChanLincheckTest.class)
        .succeeded();
  }

  public static void main(String[] arguments) {
    for (Class<?> subject : new Class<?>[] {OneChannel.class, TwoChannels.class, Contexts.class}) {
      new ModelCheckingOptions()
          .iterations(8)
          .invocationsPerIteration(150)
          .threads(2)
          .actorsPerThread(3)
          .actorsBefore(1)
          .actorsAfter(2)
          .check(subject);
    }
  }

  public static class OneChannel {
    private final Chan<Integer> chan = Chan.buffered(1);

    @Operation
    public boolean trySend(int value) {
      return chan.trySend(value);
    }

    @Operation
    public Integer tryReceive() {
      return chan.tryReceive();
    }

    @Operation
    public int size() {
      return chan.size();
    }

    @Operation
    public boolean isDrained() {
      return chan.isDrained();
    }

    @Operation(runOnce = true)
    public void close() {
      chan.close();
    }
  }

  /**
   * Which of two ready ops a select takes is random, so it polls for ops that exclude each other.
   */
  public static class TwoChannels {
    private final Chan<Integer> chan = Chan.buffered(1);
    private final Chan<Integer> idle = Chan.unbuffered();

    @Operation
    public String sendOrReceive(int value) {
      ReceiveOp<Integer> receive = chan.receiving();
      Op winner = Select.poll(receive, idle.receiving(), chan.sending(value));
      return winner == null ? "neither" : winner == receive ? "got " + receive.value() : "sent";
    }

    @Operation
    public boolean trySend(int value) {
      return chan.trySend(value);
    }

    @Operation
    public Integer tryReceive() {
      return chan.tryReceive();
    }
  }

  public static class Contexts {
    private final Context context = Context.background().child();

    @Operation
    public void cancel(int cause) {
      context.cancel(new Exception("cause " + cause));
    }

    @Operation
    public String cause() {
      return String.valueOf(context.cause());
    }

    @Operation
    public boolean isDone() {
      return Select.poll(context.done()) != null;
    }
  }
}
