import {
  type EntityPage,
  type GonePage,
  type InspectedEntity,
  type InspectedPlayer,
  keyText,
} from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { type DataRow, DataTable } from "./data-table.tsx";
import { useScan } from "./scan.tsx";
import { entitySubject, type Subject, SubjectLink } from "./subject.tsx";
import { FieldList } from "./value.tsx";
import { textOfKey, textOfTime } from "./value-text.ts";

const BATCH = 10;

interface Props {
  api: Api;
  search: string;
  players: InspectedPlayer[];
  onOpen(subject: Subject): void;
}

/** The players and entities that match a text: those in the room, and then those that have gone, the latest first. */
export function HistorySearch({ api, search, players, onOpen }: Props) {
  const live = useScan(api, withQuery("/entities", { search }), (page: EntityPage) => page.entities, BATCH);
  const past = useScan(api, withQuery("/gone", { search }), (page: GonePage) => page.gone, BATCH);
  const link = (subject: Subject) => <SubjectLink subject={subject} onOpen={onOpen} />;
  const playerRow = ({ id, name }: { id: string; name: string }, state: string): DataRow => ({
    key: `player ${id}`,
    cells: [link({ kind: "player", id, name }), state, <FieldList key="id" fields={{ player: id }} />],
  });
  const entityRow = (entity: InspectedEntity, state: string): DataRow => ({
    key: keyText(entity),
    cells: [
      link(entitySubject(entity)),
      state,
      <FieldList key="fields" fields={{ ...entity.fields, ...(entity.ownerId && { ownerId: entity.ownerId }) }} />,
    ],
  });

  const matches = (text: string) => text.toLowerCase().includes(search.toLowerCase());
  const seated = players.filter(({ id, name }) => matches(id) || matches(name));
  const present = [
    ...seated.map((player) => playerRow(player, player.connected ? "connected" : "away")),
    ...live.items.map((entity) => entityRow(entity, "in the room")),
  ];
  // A player who has left several times is listed once, and not at all while they are back.
  const gone = new Map<string, DataRow>();
  for (const one of past.items) {
    const when = textOfTime(one.atMs);
    if (one.kind === "player" && seated.some(({ id }) => id === one.id)) continue;
    const row =
      one.kind === "player"
        ? playerRow(one, `left ${when}`)
        : entityRow(one, one.to === undefined ? `destroyed ${when}` : `sent to ${textOfKey(one.to)} ${when}`);
    if (!gone.has(row.key)) gone.set(row.key, row);
  }
  const table = (rows: DataRow[], isDone: boolean) =>
    (isDone || rows.length > 0) && (
      <DataTable columns={["", "state", "details"]} rows={rows} empty="Nothing matches." />
    );
  return (
    <>
      <h3>In the room</h3>
      {table(present, live.isDone)}
      {live.footer}
      <h3>Gone</h3>
      {table([...gone.values()], past.isDone)}
      {past.footer}
    </>
  );
}
