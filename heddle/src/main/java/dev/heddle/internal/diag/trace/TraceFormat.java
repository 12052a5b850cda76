package dev.heddle.internal.diag.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.heddle.internal.diag.Json;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.diag.dump.Activity;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.sched.Schedulers;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.EventSink.Mark;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * Turns entries into Trace Events. A scheduler appears as a process and each processor as one of
 * its threads, as does each worker that has run a goroutine without a processor. Only the writer
 * uses it.
 */
final class TraceFormat {
  /** Processors' tracks are numbered from 1, and workers' from here. */
  private static final int FIRST_WORKER_TRACK = 10_000;

  /** The track of the timers, polls and platform threads that wake goroutines. */
  private static final int WAKERS_TRACK = FIRST_WORKER_TRACK - 1;

  private static final int MOST_CACHED_NAMES = 4096;

  /** What both ends of an arrow have in common, up to the number that pairs them. */
  private static final String ARROW = ",\"cat\":\"wake\",\"name\":\"wake\",\"id\":";

  private static final Name TIMER = Name.of("timer", 0);
  private static final Name POLLER = Name.of("poller", 0);

  /** A name as a JSON string, with how many more bytes than characters that has. */
  private record Name(String quoted, int extraBytes, long threadId) {
    static Name of(String name, long threadId) {
      String quoted = Text.quote(name);
      return new Name(quoted, quoted.getBytes(UTF_8).length - quoted.length(), threadId);
    }
  }

  private final TraceFile file;
  private final StringBuilder event = new StringBuilder();
  private final Map<String, Tracks> schedulers = new HashMap<>();
  private final IdentityHashMap<Object, Name> names = new IdentityHashMap<>();
  private long arrows;

  /** The tracks of one scheduler that have been named. */
  private static final class Tracks {
    final int id;
    final BitSet namedProcessors = new BitSet();
    final Map<Long, Integer> workerTracks = new HashMap<>();

    Tracks(int id) {
      this.id = id;
    }
  }

  TraceFormat(TraceFile file) {
    this.file = file;
  }

  /** Writes the chain of one worker's entries that starts at {@code first}. */
  void write(Carrier worker, TraceLog.Entry first) {
    Tracks tracks = tracksOf(worker);
    for (var entry = first; entry != null; entry = entry.next) {
      int track = trackOf(tracks, worker, entry.processor);
      if (entry.what instanceof Mark mark) {
        begin("i", tracks, track, entry.start)
            .append(",\"s\":\"t\",\"name\":\"")
            .append(nameOf(mark))
            .append('"');
        end(0);
      } else {
        writeSpan(entry, tracks, track);
      }
    }
  }

  private void writeSpan(TraceLog.Entry span, Tracks tracks, int track) {
    Name name = nameOf(span.what);
    Wake wake = span.wake;
    Name waker = wake == null ? null : wakerOf(wake);
    if (wake != null && waker != null) {
      writeArrowStart(wake, waker, tracks);
    }
    begin("X", tracks, track, span.start);
    appendMicros(",\"dur\":", span.end - span.start);
    event
        .append(",\"name\":")
        .append(name.quoted)
        .append(",\"args\":{\"id\":")
        .append(name.threadId);
    event
        .append(",\"ended\":\"")
        .append(span.ending.describe(span.departure, span.blocker))
        .append('"');
    if (waker != null) {
      event.append(",\"wokenBy\":").append(waker.quoted);
    }
    event.append('}');
    end(name.extraBytes + (waker == null ? 0 : waker.extraBytes));
    if (waker != null) {
      begin("f", tracks, track, span.start).append(",\"bp\":\"e\"").append(ARROW).append(arrows);
      end(0);
    }
  }

  /**
   * An arrow must start inside a span. A waker that is no goroutine has none, so it gets one of a
   * nanosecond on a track of the woken goroutine's scheduler.
   */
  private void writeArrowStart(Wake wake, Name waker, Tracks ofWoken) {
    Carrier worker = wake.worker();
    Tracks tracks = worker == null ? ofWoken : tracksOf(worker);
    int track = worker == null ? WAKERS_TRACK : trackOf(tracks, worker, wake.processor());
    if (worker == null) {
      begin("X", tracks, track, wake.at()).append(",\"dur\":0.001,\"name\":").append(waker.quoted);
      end(waker.extraBytes);
    }
    begin("s", tracks, track, wake.at()).append(ARROW).append(++arrows);
    end(0);
  }

  private StringBuilder begin(String phase, Tracks tracks, int track, long nanos) {
    event.setLength(0);
    event
        .append("{\"ph\":\"")
        .append(phase)
        .append("\",\"pid\":")
        .append(tracks.id)
        .append(",\"tid\":")
        .append(track);
    appendMicros(",\"ts\":", nanos);
    return event;
  }

  private void end(int extraBytes) {
    file.add(event.append('}'), event.length() + extraBytes);
  }

  /** Lets go of the goroutines written so far, which may also be renamed. */
  void forgetNames() {
    if (!names.isEmpty()) {
      names.clear();
    }
  }

  private static String nameOf(Mark mark) {
    return switch (mark) {
      case STEAL -> "steal";
      case PREEMPTION -> "preemption";
      case HAND_OFF -> "hand-off";
      case POLL -> "poll";
    };
  }

  /** Between two runs, Heddle's own threads wake goroutines only for timers and for sockets. */
  private Name wakerOf(Wake wake) {
    if (wake.waker() instanceof Carrier || Schedulers.isSysmon(wake.waker())) {
      return Activity.isSocket(wake.blocker()) ? POLLER : TIMER;
    }
    return nameOf(wake.waker());
  }

  private Name nameOf(Object taskOrThread) {
    if (names.size() == MOST_CACHED_NAMES) {
      forgetNames();
    }
    return names.computeIfAbsent(taskOrThread, TraceFormat::readName);
  }

  private static Name readName(Object taskOrThread) {
    Thread thread =
        taskOrThread instanceof Thread plain ? plain : Tasks.threadOf((Runnable) taskOrThread);
    long id = thread == null ? 0 : thread.threadId();
    String name = thread == null ? "" : thread.getName();
    return Name.of(name.isEmpty() ? "#" + id : name, id);
  }

  private void appendMicros(String key, long nanos) {
    long fraction = nanos % 1000;
    event
        .append(key)
        .append(nanos / 1000)
        .append(fraction < 10 ? ".00" : fraction < 100 ? ".0" : ".")
        .append(fraction);
  }

  private Tracks tracksOf(Carrier worker) {
    Tracks tracks = schedulers.get(worker.schedulerName());
    if (tracks == null) {
      tracks = new Tracks(schedulers.size() + 1);
      schedulers.put(worker.schedulerName(), tracks);
      name("process_name", tracks, 0, "scheduler " + worker.schedulerName());
      name("thread_name", tracks, WAKERS_TRACK, "other wakers");
      for (int processor = 0; processor < worker.schedulerProcs(); processor++) {
        trackOf(tracks, processor);
      }
    }
    return tracks;
  }

  private int trackOf(Tracks tracks, Carrier worker, int processor) {
    return processor < 0 ? trackOf(tracks, worker) : trackOf(tracks, processor);
  }

  private int trackOf(Tracks tracks, int processor) {
    if (!tracks.namedProcessors.get(processor)) {
      tracks.namedProcessors.set(processor);
      name("thread_name", tracks, processor + 1, "P" + processor);
    }
    return processor + 1;
  }

  private int trackOf(Tracks tracks, Carrier worker) {
    Integer track = tracks.workerTracks.get(worker.threadId());
    if (track == null) {
      track = FIRST_WORKER_TRACK + tracks.workerTracks.size();
      tracks.workerTracks.put(worker.threadId(), track);
      name("thread_name", tracks, track, worker.getName() + " with no P");
    }
    return track;
  }

  private void name(String kind, Tracks tracks, int track, String name) {
    String text =
        new Json()
            .put("ph", "M")
            .put("name", kind)
            .put("pid", tracks.id)
            .put("tid", track)
            .put("args", new Json().put("name", name))
            .toString();
    file.add(text, text.getBytes(UTF_8).length);
  }
}
