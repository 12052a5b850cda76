package dev.heddle.net;

import dev.heddle.internal.sched.SchedulerCore;
import dev.heddle.testing.Native;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

final class IdleServerTest {
  /** Longer than a spare worker or a pooled goroutine is kept. */
  private static final Duration SILENCE = Duration.ofMillis(6500);

  private volatile boolean released;

  /** All the schedulers share one silence, to save time. */
  @Test
  void aRequestIsAnsweredAfterALongSilenceWithEveryProcessorsGoroutineBlocked() throws Exception {
    var resources = new ArrayList<AutoCloseable>();
    var clients = new ArrayList<Conn>();
    try {
      for (NetFixture.Setup setup : NetFixture.everyProcessorCount()) {
        var core =
            new SchedulerCore(
                SchedulerCore.defaultSettings()
                    .withProcs(setup.procs())
                    .withPoller(setup.poller()));
        var listening = new FutureTask<>(() -> Listener.listen("127.0.0.1:0"));
        core.start(null, listening);
        Server server =
            Server.builder()
                .onRequest(conn -> conn.write(conn.readExactly(6)))
                .start(listening.get());
        Conn client = Conn.dial(":" + server.port());
        resources.addAll(List.<AutoCloseable>of(client, server, core::close));
        clients.add(client);
        NetFixture.assertWorks(client, client);
        for (int index = 0; index < setup.procs(); index++) {
          core.start(null, this::block);
        }
      }
      Thread.sleep(SILENCE);
      for (Conn client : clients) {
        NetFixture.assertWorks(client, client);
      }
    } finally {
      released = true;
      for (AutoCloseable resource : resources) {
        resource.close();
      }
    }
  }

  private void block() {
    while (!released) {
      Native.sleepMicros(900_000);
    }
  }
}
