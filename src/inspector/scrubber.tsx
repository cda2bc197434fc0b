// The map's past. One replay of a span is fetched, and from then on the slider asks nothing of the room.

import { useEffect, useState } from "preact/hooks";
import { type Api, failureOf, withQuery } from "./api.ts";
import { DurationSelect } from "./parts.tsx";
import { PastRoom } from "./past-room.ts";
import { textOfTime } from "./value-text.ts";

const LENGTHS = { "1 min": 60_000, "5 min": 300_000, "30 min": 1_800_000, "3 h": 10_800_000 };
const FRAME_MS = 50;

/** A span to load, and the time in it to show first. */
export interface Rewind {
  untilMs: number;
  lengthMs: number;
  atMs: number;
}

export function rewindAround(atMs: number, nowMs: number, lengthMs = LENGTHS["5 min"]): Rewind {
  // The page's reading of the room's clock is up to a poll old, and the room cuts the span at its own present.
  const untilMs = Math.min(atMs + lengthMs / 2, Math.max(atMs, nowMs) + 5000);
  return { untilMs: Math.ceil(untilMs), lengthMs, atMs };
}

interface Playhead {
  room?: PastRoom;
  error?: string;
  atMs: number;
  seek(atMs: number): void;
}

export function usePast(api: Api, rewind: Rewind | undefined): Playhead {
  const [loaded, setLoaded] = useState<{ rewind: Rewind; room?: PastRoom; error?: string }>();
  const [wantedMs, seek] = useState(0);
  useEffect(() => {
    if (!rewind) return setLoaded(undefined);
    const stop = new AbortController();
    const { untilMs, lengthMs, atMs } = rewind;
    const route = withQuery("/replay", { sinceMs: untilMs - lengthMs, untilMs, allFields: "true" });
    seek(atMs);
    api
      .download(route, stop.signal)
      .then((file) => ({ room: new PastRoom(file) }))
      .catch((thrown) => ({ error: failureOf(thrown).message }))
      .then((outcome) => stop.signal.aborted || setLoaded({ rewind, ...outcome }));
    return () => stop.abort();
  }, [api, rewind]);
  const { room, error } = loaded && loaded.rewind === rewind ? loaded : { room: undefined, error: undefined };
  return { room, error, seek, atMs: room ? Math.max(room.startMs, Math.min(room.endMs, wantedMs)) : wantedMs };
}

export function Scrubber(props: { rewind: Rewind; past: Playhead; nowMs: number; onRewind(rewind: Rewind): void }) {
  const { rewind, past, nowMs, onRewind } = props;
  const { room, error, atMs, seek } = past;
  const { untilMs, lengthMs } = rewind;
  /** While it plays: the page's clock less the time that is shown. */
  const [lagMs, setLagMs] = useState<number>();
  useEffect(() => setLagMs(undefined), [room]);
  useEffect(() => {
    if (!room || lagMs === undefined) return;
    const timer = setInterval(() => {
      const playedMs = Math.round(performance.now() - lagMs);
      seek(playedMs);
      if (playedMs >= room.endMs) setLagMs(undefined);
    }, FRAME_MS);
    return () => clearInterval(timer);
  }, [room, lagMs]);

  const play = () => room && setLagMs(performance.now() - (atMs < room.endMs ? atMs : room.startMs));
  const drag = (offsetMs: number) => {
    setLagMs(undefined);
    if (room) seek(room.startMs + Math.round(offsetMs));
  };
  const sinceMs = untilMs - lengthMs;
  return (
    <div class="scrubber">
      <p>{room ? <time class="subject">{textOfTime(atMs)}</time> : error ? "No replay." : "Making the replay…"}</p>
      <input
        type="range"
        aria-label="Time"
        aria-valuetext={textOfTime(atMs)}
        disabled={!room}
        step="any"
        min={0}
        max={room ? room.endMs - room.startMs : 0}
        value={room ? atMs - room.startMs : 0}
        onInput={(event) => drag(event.currentTarget.valueAsNumber)}
      />
      <nav>
        <button type="button" disabled={!room} onClick={lagMs === undefined ? play : () => setLagMs(undefined)}>
          {lagMs === undefined ? "Play" : "Pause"}
        </button>
        <button
          type="button"
          disabled={room && room.startMs > sinceMs}
          onClick={() => onRewind({ untilMs: sinceMs, lengthMs, atMs: sinceMs })}
        >
          Earlier
        </button>
        <button
          type="button"
          disabled={(room?.endMs ?? untilMs) >= nowMs}
          onClick={() => {
            const fromMs = room?.endMs ?? untilMs;
            onRewind({ ...rewindAround(fromMs + lengthMs / 2, nowMs, lengthMs), atMs: fromMs });
          }}
        >
          Later
        </button>
        <DurationSelect
          label="Length of the replay"
          choices={LENGTHS}
          ms={lengthMs}
          onChoose={(ms) => onRewind(rewindAround(atMs, nowMs, ms))}
        />
      </nav>
    </div>
  );
}
