package dev.heddle.net;

import dev.heddle.internal.config.Settings.PollerKind;
import dev.heddle.net.NetFixture.Setup;
import dev.heddle.net.NetFixture.Transport;
import dev.heddle.testing.Background;
import dev.heddle.websocket.CloseTimeouts;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs the cases that wait for seconds all at once, each on a scheduler of its own. */
final class LongWaitTest {
  private final List<DynamicTest> tests = new ArrayList<>();

  @TestFactory
  List<DynamicTest> everyCase() {
    List<Setup> plain = NetFixture.backEnds();
    List<Setup> all = new ArrayList<>(plain);
    all.addAll(NetFixture.setups(Transport.TLS, 2));
    List<Setup> oneOfEach =
        List.of(
            new Setup(PollerKind.EPOLL, 2, Transport.TCP),
            new Setup(PollerKind.NIO, 2, Transport.TLS));
    start(
        "a stalled relay",
        all,
        LongWaits::aRelayWhoseSinkStopsForTenSecondsHoldsLittleIdlesAndLosesNothing);
    start(
        "a peer that never reads",
        oneOfEach,
        LongWaits::closingOnPeersThatNeverReadDelaysNobodyAndEndsByItself);
    start(
        "a long silence",
        NetFixture.everyProcessorCount(),
        LongWaits::aRequestIsAnsweredAfterALongSilenceWithEveryProcessorsGoroutineBlocked);
    start("a slow download", all, LongWaits::aDownloadIsIdleOnlyOnceItStopsMoving);
    start(
        "a frame behind a busy handler",
        oneOfEach,
        LongWaits::aFrameThatWaitsBehindABusyHandlerIsRefusedAndSmallOnesGoOn);
    start(
        "a frame that trickles",
        oneOfEach,
        LongWaits::aPeerThatTricklesKeepsItsRoomOnlyUntilAnotherNeedsIt);
    start("an unread reply", oneOfEach, LongWaits::aPeerThatReadsNoReplyLosesItsRoomToAnother);
    start(
        "an upload and then a stream",
        plain,
        LongWaits::aHandlerThatOnlyWritesAfterALargeFrameGivesItsRoomBack);
    start(
        "a hanging address",
        NetFixture.setups(Transport.TCP, 1),
        DialerTest::new,
        DialerTest::aHangingAddressUsesOnlyItsShareOfTheTime);
    tests.addAll(CloseTimeouts.start());
    return tests;
  }

  private void start(String name, List<Setup> setups, ThrowingConsumer<LongWaits> body) {
    start(name, setups, LongWaits::new, body);
  }

  private <T extends NetFixture> void start(
      String name, List<Setup> setups, Supplier<T> fixtures, ThrowingConsumer<T> body) {
    for (Setup setup : setups) {
      T fixture = fixtures.get();
      fixture.setup = setup;
      tests.add(
          Background.test(name + ", " + setup, () -> fixture.run(() -> body.accept(fixture))));
    }
  }
}
