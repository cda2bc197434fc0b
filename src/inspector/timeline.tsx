import { useEffect, useRef, useState } from "preact/hooks";
import type { HistoryPage } from "../protocol/history.ts";
import type { InspectedPlayer } from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { DurationSelect, Panel } from "./parts.tsx";
import { useScan } from "./scan.tsx";
import { type Subject, SubjectName } from "./subject.tsx";
import { TimelineEntry } from "./timeline-entry.tsx";

const BATCH = 50;
const HOUR_MS = 3_600_000;
/** How far back to start, where 0 is as far as is kept. */
const REACHES = {
  "the last 5 minutes": 300_000,
  "the last hour": HOUR_MS,
  "the last day": 24 * HOUR_MS,
  "all that is kept": 0,
};

interface Props {
  api: Api;
  subject: Subject;
  /** The room's clock. */
  nowMs: number;
  /** How many changes this page has made. The timeline is read again after each. */
  ordersDone: number;
  players: InspectedPlayer[];
  onOpen(subject: Subject): void;
  /** Undefined if the room can make no replay. */
  onRewind: ((atMs: number) => void) | undefined;
  onClose(): void;
}

export function TimelineView(props: Props) {
  const { subject, ordersDone, onClose } = props;
  const [reachMs, setReachMs] = useState(subject.kind === "room" ? HOUR_MS : 0);
  const [refreshes, setRefreshes] = useState(0);
  const heading = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    heading.current?.closest("section")?.scrollIntoView();
  }, [subject]);
  const tools = (
    <nav>
      <DurationSelect label="Period" choices={REACHES} ms={reachMs} onChoose={setReachMs} />
      <button type="button" onClick={() => setRefreshes(refreshes + 1)}>
        Refresh
      </button>
      <button type="button" onClick={onClose}>
        Hide
      </button>
    </nav>
  );
  return (
    <Panel title="Timeline" tools={tools}>
      <p class="quiet" ref={heading} tabIndex={-1}>
        What happened to{" "}
        <b>
          <SubjectName subject={subject} />
        </b>
        {subject.kind === "player" && <code class="value"> {subject.id}</code>}, oldest first, in your local time.
      </p>
      <Entries key={`${reachMs} ${refreshes} ${ordersDone}`} {...props} reachMs={reachMs} />
    </Panel>
  );
}

function Entries({ api, subject, nowMs, reachMs, players, onOpen, onRewind }: Props & { reachMs: number }) {
  const [sinceMs] = useState(reachMs && Math.floor(nowMs - reachMs));
  const route = withQuery("/history", { ...filterOf(subject), sinceMs });
  const { items, isDone, footer } = useScan(api, route, (page: HistoryPage) => page.entries, BATCH);
  const seats = items.flatMap(({ changes }) => changes.filter((change) => "playerId" in change));
  const names = new Map([
    ...seats.map(({ playerId, name }) => [playerId, name] as const),
    ...[...players, ...(subject.kind === "player" ? [subject] : [])].map(({ id, name }) => [id, name] as const),
  ]);
  const links = { nameOf: (id: string) => names.get(id) ?? "", onOpen };
  return (
    <>
      {items.length > 0 && (
        <ol class="timeline scroll">
          {items.map((entry, place) => (
            <TimelineEntry key={place} entry={entry} links={links} onRewind={onRewind} />
          ))}
        </ol>
      )}
      {isDone && items.length === 0 && <p class="quiet">Nothing is recorded in this period.</p>}
      {footer}
    </>
  );
}

function filterOf(subject: Subject) {
  if (subject.kind === "entity") return { id: subject.id, generation: subject.generation };
  return subject.kind === "player" ? { playerId: subject.id } : {};
}
