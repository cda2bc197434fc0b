import { useEffect, useState } from "preact/hooks";
import {
  type EntityPage,
  type InspectedEntity,
  type InspectedPlayer,
  type InspectedRecord,
  keyText,
} from "../protocol/inspection.ts";
import { byName } from "../schema/spec.ts";
import { type Api, withQuery } from "./api.ts";
import { useAvatar } from "./avatar.ts";
import { DataTable } from "./data-table.tsx";
import { EntityDialog } from "./edit-dialogs.tsx";
import { usePages } from "./pages.tsx";
import { Panel, PlayerName, SearchBox } from "./parts.tsx";
import { usePoll } from "./poll.ts";
import { entitySubject, type Subject } from "./subject.tsx";
import { FieldList } from "./value.tsx";

const PAGE_ENTITIES = 50;

interface Props {
  api: Api;
  types: Record<string, number>;
  players: InspectedPlayer[] | undefined;
  chosen: InspectedPlayer | undefined;
  onChoose(id: string | undefined): void;
  /** The fields of each type, once they are known. */
  records: InspectedRecord[];
  onEdited(): void;
  /** Undefined in a room without history. */
  onTimeline: ((subject: Subject) => void) | undefined;
}

export function EntitiesView({ api, types, players, chosen, onChoose, records, onEdited, onTimeline }: Props) {
  // The entity as it was when Edit was pressed.
  const [editing, setEditing] = useState<InspectedEntity>();
  const record = byName(records, editing?.type);
  const [type, setType] = useState("");
  const [typed, setTyped] = useState("");
  const search = typed.trim();
  // A player who is away is sent nothing, so what they own is shown instead.
  const whose = chosen?.connected ? { player: chosen.id } : { owner: chosen?.id };
  const selection = { type, search, ...whose };
  const pages = usePages(JSON.stringify(selection));
  const route = withQuery("/entities", { ...selection, cursor: pages.cursor, limit: PAGE_ENTITIES });
  const { value, shown, error } = usePoll<EntityPage>(api, route, search ? 3000 : 1000);
  // One request searches only part of a large room.
  const onward = value?.entities.length === 0 ? value.cursor : undefined;
  useEffect(() => {
    if (onward) pages.skipTo(onward);
  }, [onward]);

  const avatar = useAvatar(api, search || type ? undefined : chosen, whose.player);
  const others = shown?.entities.filter(({ id }) => id !== avatar?.id);
  const entities = others && avatar && pages.isFirst ? [avatar, ...others] : others;
  const owners = new Map(players?.map((player) => [player.id, player]));
  const rows = entities?.map((entity) => ({
    key: keyText(entity),
    marked: chosen?.avatar ? keyText(entity) === keyText(chosen.avatar) : false,
    cells: [
      keyText(entity),
      entity.type,
      entity.ownerId === null ? null : (
        <Owner key="owner" entity={entity} player={owners.get(entity.ownerId)} onChoose={onChoose} />
      ),
      entity.team,
      <FieldList key="fields" fields={entity.fields} />,
      <nav key="orders">
        {onTimeline && (
          <button type="button" onClick={() => onTimeline(entitySubject(entity))}>
            Timeline
          </button>
        )}
        <button type="button" disabled={records.length === 0} onClick={() => setEditing(entity)}>
          Edit
        </button>
      </nav>,
    ],
  }));
  const tools = (
    <div class="tools">
      <SearchBox label="Search entities" hint="Search: text or field=value" typed={typed} onType={setTyped} />
      <select aria-label="Entity type" value={type} onChange={(event) => setType(event.currentTarget.value)}>
        <option value="">every type</option>
        {Object.entries(types).map(([name, count]) => (
          <option key={name} value={name}>{`${name} (${count})`}</option>
        ))}
      </select>
    </div>
  );
  const none = search || type ? "No entity matches." : "There are none.";
  const empty = !value || onward ? "Searching…" : pages.isFirst ? none : "There are no more.";
  return (
    <Panel title="Entities" tools={tools}>
      {chosen && <Scope player={chosen} onClear={() => onChoose(undefined)} />}
      <DataTable columns={["key", "type", "owner", "team", "fields", ""]} rows={rows} error={error} empty={empty} />
      {pages.buttons(value?.cursor)}
      {editing && record && (
        <EntityDialog
          key={keyText(editing)}
          api={api}
          record={record}
          entity={editing}
          onDone={onEdited}
          onDismiss={() => setEditing(undefined)}
        />
      )}
    </Panel>
  );
}

function Scope({ player, onClear }: { player: InspectedPlayer; onClear(): void }) {
  return (
    <p class="quiet">
      <PlayerName player={player} />
      {player.connected
        ? " is sent only these entities and fields."
        : " is away and is sent nothing. These are their own entities, with every field."}
      {player.avatar ? " Their avatar is highlighted. " : " They have no avatar. "}
      <button type="button" class="link" onClick={onClear}>
        Show the whole room
      </button>
    </p>
  );
}

/** Leads from an entity that was found by its fields to the player whose it is. */
function Owner(props: { entity: InspectedEntity; player: InspectedPlayer | undefined; onChoose(id: string): void }) {
  const { entity, player, onChoose } = props;
  return (
    <>
      {player && (
        <button type="button" class="link owner" title="View this player" onClick={() => onChoose(player.id)}>
          <PlayerName player={player} />
        </button>
      )}
      <code class="value">{entity.ownerId}</code>
    </>
  );
}
