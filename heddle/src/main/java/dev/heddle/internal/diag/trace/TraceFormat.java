package dev.heddle.internal.diag.trace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.heddle.internal.diag.Json;
import dev.heddle.internal.diag.Text;
import dev.heddle.internal.jdk.Tasks;
import dev.heddle.internal.sched.observe.Carrier;
import dev.heddle.internal.sched.observe.EventSink.Mark;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;

/**
 * Turns entries into Trace Events. A scheduler appears as a process and each processor as one of
 * its threads, as does each worker that has run a goroutine without a processor. Used by the writer
 * alone.
 */
final class TraceFormat {
  /** Processors' tracks are numbered from 1, and workers' from here. */
  private static final int FIRST_WORKER_TRACK = 10_000;

  private static final int MOST_CACHED_NAMES = 4096;

  /** The start of an event's object, with how many more bytes than characters it has. */
  private record Opening(String text, int extraBytes) {
    static Opening of(String text) {
      return new Opening(text, text.getBytes(UTF_8).length - text.length());
    }
  }

  private final TraceFile file;
  private final StringBuilder event = new StringBuilder();
  private final Map<String, Tracks> schedulers = new HashMap<>();
  private final IdentityHashMap<Object, Opening> openings = new IdentityHashMap<>();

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
      int track = entry.processor < 0 ? trackOf(tracks, worker) : trackOf(tracks, entry.processor);
      if (openings.size() == MOST_CACHED_NAMES) {
        forgetNames();
      }
      Opening opening = openings.computeIfAbsent(entry.what, TraceFormat::opening);
      event.setLength(0);
      event
          .append(opening.text)
          .append(",\"pid\":")
          .append(tracks.id)
          .append(",\"tid\":")
          .append(track);
      appendMicros(",\"ts\":", entry.start);
      if (!(entry.what instanceof Mark)) {
        appendMicros(",\"dur\":", entry.end - entry.start);
      }
      event.append('}');
      file.add(event, event.length() + opening.extraBytes);
    }
  }

  /** Lets go of the goroutines written so far, which may also be renamed. */
  void forgetNames() {
    if (!openings.isEmpty()) {
      openings.clear();
    }
  }

  private static Opening opening(Object what) {
    if (what instanceof Mark mark) {
      String name =
          switch (mark) {
            case STEAL -> "steal";
            case PREEMPTION -> "preemption";
            case HAND_OFF -> "hand-off";
            case POLL -> "poll";
          };
      return Opening.of("{\"ph\":\"i\",\"s\":\"t\",\"name\":\"" + name + '"');
    }
    Thread goroutine = Tasks.threadOf((Runnable) what);
    long id = goroutine == null ? 0 : goroutine.threadId();
    String name = goroutine == null ? "" : goroutine.getName();
    return Opening.of(
        "{\"ph\":\"X\",\"name\":"
            + Text.quote(name.isEmpty() ? "#" + id : name)
            + ",\"args\":{\"id\":"
            + id
            + "}");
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
      for (int processor = 0; processor < worker.schedulerProcs(); processor++) {
        trackOf(tracks, processor);
      }
    }
    return tracks;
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
