import { useEffect, useState } from "preact/hooks";
import type { InspectedPlayer, InspectedRules } from "../protocol/inspection.ts";
import type { Api } from "./api.ts";
import { HistorySearch } from "./history-search.tsx";
import { Panel, Problem, SearchBox } from "./parts.tsx";
import type { Subject } from "./subject.tsx";

/** A search starts only when its text has been left alone for this long. */
const TYPING_MS = 250;

interface Props {
  api: Api;
  history: InspectedRules["history"] | undefined;
  error: string | undefined;
  players: InspectedPlayer[];
  onOpen(subject: Subject): void;
}

/** Where an operator finds whose timeline to read. */
export function HistoryView({ api, history, error, players, onOpen }: Props) {
  const [typed, setTyped] = useState("");
  const search = useSettledText(typed.trim());
  if (history === undefined) {
    return <Panel title="History">{error ? <Problem error={error} /> : <p class="quiet">…</p>}</Panel>;
  }
  if (history === "none") {
    return (
      <Panel title="History">
        <p class="quiet">
          This room keeps no history, so it has no timelines, and edits are not recorded. To turn it on, give its rules{" "}
          <code>{"history: {}"}</code>.
        </p>
      </Panel>
    );
  }
  const tools = (
    <div class="tools">
      <SearchBox label="Search history" hint="A name, an id or field=value" typed={typed} onType={setTyped} />
      <button type="button" onClick={() => onOpen({ kind: "room" })}>
        The room's timeline
      </button>
    </div>
  );
  return (
    <Panel title="History" tools={tools}>
      {history === "stopped" && <p>The deployed rules keep no history. What earlier ones kept can still be read.</p>}
      {search ? (
        <HistorySearch key={search} api={api} search={search} players={players} onOpen={onOpen} />
      ) : (
        <p class="quiet">Search for a player or an entity, present or gone, to read its timeline.</p>
      )}
    </Panel>
  );
}

/** The text, once the operator has stopped typing it. */
function useSettledText(typed: string): string {
  const [settled, setSettled] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return settled;
}
