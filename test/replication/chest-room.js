// The game that the replication tests share, and ways to look at what a room holds and sends.
import { defineGame, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { expect } from "vitest";
import { joinThrough } from "../../src/client/api/room.ts";
import { decodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { RecordReader } from "../../src/protocol/wire-1/record-reader.ts";

export const game = defineGame({
  name: "chests",
  entities: {
    hero: { ...t.position(), gold: t.int({ visibleTo: "owner" }) },
    chest: {
      ...t.position(),
      count: t.int(),
      label: t.string({ max: 100_000 }),
      items: t.list(t.string()),
      mood: t.enum(["shut", "open"]),
      plan: t.string({ visibleTo: "team" }),
      contents: t.string({ visibleTo: "owner" }),
      trap: t.string({ visibleTo: "server" }),
    },
    ghost: { ...t.position(), count: t.int(), shownTo: t.string({ visibleTo: "server" }) },
    score: { count: t.int(), name: t.uuid() },
  },
  avatar: "hero",
  commands: { open: { args: { chest: t.ref("chest") } }, poke: { args: { ghost: t.ref("ghost") } } },
  events: { fired: { chest: t.ref("chest") } },
  materials: { stone: { solid: true }, wood: { solid: true }, glass: { solid: true } },
});

export const world = {
  bounds: { min: [-256, -32, -256], max: [255, 31, 255] },
  viewRadius: 32,
  generate: (chunk) => chunk.fill([-256, -8, -256], [255, -1, 255], "stone"),
};

/** A room whose players stand at the origin and see 20 cells, and 24 for what they already see. `limits` lists those that it logged. */
export function chestRoom(options = {}, seed = 1) {
  const rules = defineRoom(game, {
    interest: { radius: 20, margin: 4 },
    visible: { ghost: (_room, ghost, player) => ghost.shownTo === "" || ghost.shownTo === player.team },
    onJoin(room, player) {
      player.avatar = room.spawn("hero", {}, { owner: player });
    },
    commands: {
      open: (_room, _player, { chest }) => void chest.count++,
      poke: (_room, _player, { ghost }) => void ghost.count++,
    },
    ...options,
  });
  const sim = Object.assign(testRoom(rules, { seed }), { limits: [] });
  const { onLog } = sim.object;
  sim.object.onLog = (entry) => {
    if (entry.event === "limit") sim.limits.push(`${entry.limit} ${entry.playerId}`);
    else if (entry.event !== "row_every_tick") onLog(entry);
  };
  return sim;
}

/** Runs an action and lets its frames arrive. */
export async function act(sim, action) {
  const value = sim.run(action);
  await sim.step(2);
  return value;
}

export const keyOf = ({ type, id, generation }) => ({ type, id, generation });

/** What a client is told of one type from now on, as lines such as "spawn" and "despawn hidden". */
export function watch(client, type) {
  const lines = [];
  client.on("spawn", (entity) => entity.type === type && lines.push("spawn"));
  client.on("change", (entity, names) => entity.type === type && lines.push(`change ${names}`));
  client.on("despawn", (entity, reason) => entity.type === type && lines.push(`despawn ${reason}`));
  lines.length = 0;
  return lines;
}

/** The frames that reach a client from now on, each with its bytes as text and its records' headers. */
export function tap(sim, client, link = sim.link(client)) {
  const frames = [];
  link.onFrame((bytes) => {
    const frame = decodeFrame(bytes);
    const { records, despawns } = new RecordReader().read(frame.records, frame.tick);
    const text = Buffer.from(bytes).toString("latin1");
    frames.push({ ...frame, size: bytes.length, text, entities: records, despawns });
  });
  return frames;
}

/** Joins a client that speaks only one version of the wire. */
export function joinOver(sim, wire, playerId, definition = game) {
  const link = sim.network(playerId);
  const connect = link.connect.bind(link);
  link.connect = (_offered, events) => connect([wire], events);
  return sim.settle(joinThrough(definition, link, {})).then((client) => ({ client, link }));
}

/** RP10, from the rules of the game and not from the room's views. In the margin, either answer is right. */
export function expectConverged(sim, client) {
  sim.run((room) => {
    const player = room.player(client.playerId);
    for (const type of ["hero", "chest", "ghost", "score"]) {
      const expected = room.all(type).filter((entity) => {
        if (entity.ownerId === player.id || type === "score") return true;
        const distance = Math.hypot(entity.x - player.avatar.x, entity.z - player.avatar.z);
        const near = distance <= 20 || (distance <= 24 && client.get(entity));
        return near && (!entity.shownTo || entity.shownTo === player.team);
      });
      const byId = (a, b) => a.id - b.id;
      expect(client.all(type).sort(byId)).toEqual(expected.sort(byId).map((entity) => disclosed(entity, player)));
    }
  });
}

function disclosed(entity, player) {
  const { trap: _trap, shownTo: _shownTo, plan, contents, gold, ...open } = entity.toJSON();
  if (entity.ownerId === player.id) return { ...open, plan, contents, gold };
  return player.team !== null && entity.team === player.team ? { ...open, plan } : open;
}
