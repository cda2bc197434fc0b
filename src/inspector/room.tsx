import { useState } from "preact/hooks";
import { messageOf } from "../base/errors.ts";
import type { InspectedEntity, InspectedPlayer, InspectedTombstone, RoomStatus } from "../protocol/inspection.ts";
import { type Api, usePoll, withQuery } from "./api.ts";
import { LinkToRoom, MailView } from "./mail.tsx";
import { MapView } from "./map.tsx";
import { DataTable, keyText, Panel, Problem, usePages } from "./parts.tsx";
import { TablesView } from "./tables.tsx";
import { Traffic } from "./traffic.tsx";
import { FieldValue } from "./value.tsx";

export function RoomView({ api, name }: { api: Api; name: string }) {
  const { value: status, error } = usePoll<RoomStatus>(api, "", 1000);
  const [failure, setFailure] = useState<string>();
  const order = (route: string, question: string, body: object) => {
    const reason = prompt(`${question}\nThe reason to give:`, "");
    if (reason === null) return;
    api.request(route, { ...body, reason: reason || undefined }).then(
      () => setFailure(undefined),
      (thrown) => setFailure(messageOf(thrown)),
    );
  };
  const close = () => order("/close", `Close ${name}? All that it has stored is deleted.`, {});
  const kick = (player: InspectedPlayer) =>
    order("/kick", `Kick ${player.name || player.id}?`, { playerId: player.id });
  return (
    <main>
      <header>
        <h1>{name}</h1>
        <button type="button" class="danger" disabled={!status} onClick={close}>
          Close room
        </button>
      </header>
      <Problem error={error ?? failure} />
      {status && <Panels key={status.instance} api={api} status={status} onKick={kick} />}
    </main>
  );
}

function Panels({ api, status, onKick }: { api: Api; status: RoomStatus; onKick(player: InspectedPlayer): void }) {
  const players = usePoll<{ players: InspectedPlayer[] }>(api, "/players", 1000).value?.players;
  const [chosenId, choose] = useState<string>();
  const chosen = players?.find((player) => player.id === chosenId);
  const rows = players?.map((player) => [
    player.name,
    <code key="id">{player.id}</code>,
    <PlayerState key="state" player={player} />,
    player.team,
    player.avatar && keyText(player.avatar),
    player.sees,
    <nav key="orders">
      <button
        type="button"
        aria-pressed={player === chosen}
        onClick={() => choose(player === chosen ? undefined : player.id)}
      >
        View
      </button>
      <button type="button" class="danger" onClick={() => onKick(player)}>
        Kick
      </button>
    </nav>,
  ]);
  return (
    <>
      <Summary status={status} />
      <div class="columns">
        <MapView api={api} status={status} player={chosen} />
        <Traffic status={status} />
      </div>
      <Panel title="Players">
        <DataTable
          columns={["name", "id", "state", "team", "avatar", "sees", ""]}
          rows={rows}
          empty="Nobody is seated."
        />
      </Panel>
      <MailView mail={status.mail} />
      <Entities key={chosen?.id} api={api} types={status.types} player={chosen} />
      <TablesView api={api} />
      <div class="columns">
        <Tombstones api={api} now={status.now} />
        <Panel title="Dropped packets">
          <DataTable columns={["reason", "count"]} rows={Object.entries(status.rejected)} empty="None in this epoch." />
        </Panel>
      </div>
    </>
  );
}

function PlayerState({ player: { connected, travellingTo } }: { player: InspectedPlayer }) {
  const state = connected ? "connected" : "away";
  if (travellingTo === undefined) return <>{state}</>;
  return (
    <>
      {state}, travelling to <LinkToRoom name={travellingTo} />
    </>
  );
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

function Entities({ api, types, player }: { api: Api; types: Record<string, number>; player?: InspectedPlayer }) {
  const [type, setType] = useState("");
  const pages = usePages();
  const route = withQuery("/entities", { type, player: player?.id, cursor: pages.cursor, limit: 50 });
  const { value, error } = usePoll<{ entities: InspectedEntity[]; cursor?: string }>(api, route, 1000);
  const rows = value?.entities.map((entity) => [
    keyText(entity),
    entity.type,
    <code key="owner">{entity.ownerId}</code>,
    entity.team,
    Object.entries(entity.fields).map(([name, field]) => (
      <span class="field" key={name}>
        <span class="quiet">{name}</span> <FieldValue value={field} />{" "}
      </span>
    )),
  ]);
  const filter = (chosen: string) => {
    setType(chosen);
    pages.rewind();
  };
  const tools = (
    <select aria-label="Entity type" value={type} onChange={(event) => filter(event.currentTarget.value)}>
      <option value="">every type</option>
      {Object.entries(types).map(([name, count]) => (
        <option key={name} value={name}>{`${name} (${count})`}</option>
      ))}
    </select>
  );
  return (
    <Panel title="Entities" tools={tools}>
      {player && <p class="quiet">Only the entities and fields that {player.name || player.id} is sent.</p>}
      <Problem error={error} />
      <DataTable columns={["key", "type", "owner", "team", "fields"]} rows={rows} empty="There are none." />
      {pages.buttons(value?.cursor)}
    </Panel>
  );
}

function Tombstones({ api, now }: { api: Api; now: number }) {
  const pages = usePages();
  const route = withQuery("/tombstones", { cursor: pages.cursor, limit: 20 });
  const { value } = usePoll<{ tombstones: InspectedTombstone[]; cursor?: string }>(api, route, 2000);
  const rows = value?.tombstones.map((tombstone) => [
    keyText(tombstone),
    tombstone.version,
    tombstone.epoch,
    `${Math.max(0, Math.round((now - tombstone.at) / 1000))} s`,
  ]);
  return (
    <Panel title="Tombstones">
      <DataTable columns={["key", "tick", "epoch", "age"]} rows={rows} empty="There are none." />
      {pages.buttons(value?.cursor)}
    </Panel>
  );
}
