import { useEffect, useMemo, useState } from "preact/hooks";
import { canonicalRoomName } from "../base/room-name.ts";
import type { InspectedPlayer, RoomStatus } from "../protocol/inspection.ts";
import { ActionsView } from "./actions.tsx";
import { type Api, failureOf } from "./api.ts";
import { CloseDialog } from "./close-room.tsx";
import { DataTable } from "./data-table.tsx";
import { EntitiesView } from "./entities.tsx";
import { HistoryView } from "./history.tsx";
import { MailView } from "./mail.tsx";
import { MapView } from "./map.tsx";
import { useAnnounce } from "./notices.tsx";
import { Panel, PlayerName, Problem } from "./parts.tsx";
import { PlayersView } from "./players.tsx";
import { usePoll } from "./poll.ts";
import { useRules } from "./rules.ts";
import { type Rewind, rewindAround } from "./scrubber.tsx";
import type { Subject } from "./subject.tsx";
import { TablesView } from "./tables.tsx";
import { TimelineView } from "./timeline.tsx";
import { TombstonesView } from "./tombstones.tsx";
import { Traffic } from "./traffic.tsx";
import { textOfCount } from "./value-text.ts";

export function RoomView({ rooms, name }: { rooms: Api; name: string }) {
  const api = useMemo(() => rooms.room(name), [rooms, name]);
  const badName = problemWithName(name);
  const [closing, setClosing] = useState(false);
  /** The room as it was when the operator closed it. */
  const [closed, setClosed] = useState<RoomStatus>();
  const { value: status, error, failure } = usePoll<RoomStatus>(api, closed || badName ? undefined : "", 1000);
  const gone = status && failure?.code === "not_found";
  const live = status && !gone;
  return (
    <main>
      <header>
        <h1>{name}</h1>
        {live && (
          <button type="button" class="danger" onClick={() => setClosing(true)}>
            Close room
          </button>
        )}
      </header>
      <Problem error={badName ?? error} />
      {closed && <Ending text={`You closed the room, and removed ${textOfCount(closed.players, "player")}.`} />}
      {gone && !closing && <Ending text="The room has been closed or deleted." />}
      {live && <Panels key={status.instance} api={api} status={status} />}
      {status && closing && (
        <CloseDialog
          key={`close ${status.instance}`}
          api={api}
          status={status}
          onDone={() => setClosed(status)}
          onDismiss={() => setClosing(false)}
        />
      )}
    </main>
  );
}

/** The server would refuse most of these too, but a name such as ".." would make the URL of something else. */
function problemWithName(name: string): string | undefined {
  try {
    canonicalRoomName(name);
    return undefined;
  } catch (thrown) {
    return failureOf(thrown).message;
  }
}

function Ending({ text }: { text: string }) {
  return (
    <section role="status">
      <p>{text}</p>
      <a href="#rooms">Back to the rooms</a>
    </section>
  );
}

function Panels({ api, status }: { api: Api; status: RoomStatus }) {
  const { value, error } = usePoll<{ players: InspectedPlayer[] }>(api, "/players", 1000);
  const players = value?.players;
  const [chosen, choose] = useChosenPlayer(players);
  const { rules, error: rulesError } = useRules(api, status.epoch);
  const [subject, setSubject] = useState<Subject>();
  const [rewind, setRewind] = useState<Rewind>();
  const [ordersDone, setOrdersDone] = useState(0);
  const countOrder = () => setOrdersDone((count) => count + 1);
  const onTimeline = rules && rules.history !== "none" ? setSubject : undefined;
  const isRecording = rules?.history === "recording";
  const dropped = Object.entries(status.rejected).map((cells) => ({ key: cells[0], cells }));
  return (
    <>
      <Summary status={status} />
      <div class="columns">
        <MapView
          api={api}
          status={status}
          player={chosen}
          players={players ?? []}
          rules={rules}
          subject={subject}
          rewind={rewind}
          onRewind={setRewind}
        />
        <Traffic api={api} status={status} />
      </div>
      {subject && (
        <TimelineView
          key={JSON.stringify(subject)}
          api={api}
          subject={subject}
          nowMs={status.now}
          ordersDone={ordersDone}
          players={players ?? []}
          onOpen={setSubject}
          onRewind={isRecording ? (atMs) => setRewind(rewindAround(atMs, status.now)) : undefined}
          onClose={() => setSubject(undefined)}
        />
      )}
      <HistoryView api={api} history={rules?.history} error={rulesError} players={players ?? []} onOpen={setSubject} />
      <PlayersView
        api={api}
        players={players}
        error={error}
        chosen={chosen}
        onChoose={choose}
        onTimeline={onTimeline}
      />
      <EntitiesView
        api={api}
        types={status.types}
        players={players}
        chosen={chosen}
        onChoose={choose}
        records={rules?.entities ?? []}
        onEdited={countOrder}
        onTimeline={onTimeline}
      />
      {rules && <ActionsView api={api} actions={rules.actions} onDone={countOrder} />}
      <MailView mail={status.mail} />
      <TablesView api={api} records={rules?.tables ?? []} onEdited={countOrder} />
      <div class="columns">
        <TombstonesView api={api} now={status.now} />
        <Panel title="Dropped packets">
          <DataTable columns={["reason", "count"]} rows={dropped} empty="None in this epoch." />
        </Panel>
      </div>
    </>
  );
}

/** The player whose view is shown. When they leave, the page goes back to the whole room, and says why. */
function useChosenPlayer(players: InspectedPlayer[] | undefined) {
  const [choice, setChoice] = useState<InspectedPlayer>();
  const announce = useAnnounce();
  const find = (id: string | undefined) => players?.find((player) => player.id === id);
  const chosen = find(choice?.id);
  useEffect(() => {
    if (!choice || chosen) return;
    announce(
      <>
        <PlayerName player={choice} /> has left, so the whole room is shown.
      </>,
    );
    setChoice(undefined);
  }, [choice, chosen]);
  return [chosen, (id: string | undefined) => setChoice(find(id))] as const;
}

function Summary({ status }: { status: RoomStatus }) {
  const { game, phase, epoch, tick, entities, tombstones, chunks, instance } = status;
  const players = `${status.connected} / ${status.players}`;
  return (
    <dl aria-label="Summary">
      {Object.entries({
        game,
        phase,
        epoch,
        tick,
        "connected / seated": players,
        entities,
        tombstones,
        chunks,
        instance,
      }).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value.toLocaleString("en")}</dd>
        </div>
      ))}
    </dl>
  );
}
