package dev.heddle.agent.harm;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.VMDeathEvent;
import com.sun.jdi.event.VMDisconnectEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequestManager;
import dev.heddle.testing.Jvm;
import dev.heddle.testing.Work;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** A debugger is attached over loopback while virtual threads compute. */
class DebuggerIT {
  static final class Program {
    public static void main(String[] arguments) throws Exception {
      stopHere();
      Crowd.start(6, unused -> Work.sink = fibonacci(36)).join();
      stopHere();
      Crowd.start(1, unused -> stopHere()).join();
    }

    private static void stopHere() {
      Work.sink = 0;
    }

    private static long fibonacci(int index) {
      return index < 2 ? index : fibonacci(index - 1) + fibonacci(index - 2);
    }
  }

  @Test
  void aBreakpointOutlivesThePreemptionOfItsClass() throws Exception {
    ListeningConnector connector =
        Bootstrap.virtualMachineManager().listeningConnectors().stream()
            .filter(candidate -> candidate.transport().name().equals("dt_socket"))
            .findFirst()
            .orElseThrow();
    var settings = connector.defaultArguments();
    settings.get("localAddress").setValue("127.0.0.1");
    settings.get("timeout").setValue("30000");
    String port = connector.startListening(settings).replaceAll(".*:", "");
    Jvm jvm =
        Figures.twoProcessors()
            .with("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" + port);
    var program = new FutureTask<>(() -> jvm.run(Program.class));
    Thread.ofPlatform().start(program);
    try {
      int hits = countHits(connector.accept(settings));
      program.get().succeeded();
      assertThat(hits).isEqualTo(3);
    } finally {
      program.cancel(true);
      connector.stopListening(settings);
    }
  }

  private static int countHits(VirtualMachine debuggee) throws InterruptedException {
    EventRequestManager requests = debuggee.eventRequestManager();
    ClassPrepareRequest loading = requests.createClassPrepareRequest();
    loading.addClassFilter(Program.class.getName());
    loading.enable();
    int hits = 0;
    while (true) {
      EventSet events = debuggee.eventQueue().remove();
      for (Event event : events) {
        if (event instanceof ClassPrepareEvent loaded) {
          var method = loaded.referenceType().methodsByName("stopHere").getFirst();
          requests.createBreakpointRequest(method.location()).enable();
        } else if (event instanceof BreakpointEvent) {
          hits++;
        } else if (event instanceof VMDeathEvent || event instanceof VMDisconnectEvent) {
          return hits;
        }
      }
      events.resume();
    }
  }
}
