// Rooms that are large in one way each. Their players keep no replica, so all the memory in use is the room's.

import { trusted } from "../../src/base/data.ts";
import { defineGame, defineRoom, t } from "../../src/index.ts";
import { offerProtocols } from "../../src/protocol/handshake.ts";
import { decodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { encodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import type { Platform } from "../../src/room/core/platform.ts";
import { restoreRoom } from "../../src/room/host/admin/restore.ts";
import { readUnfolded } from "../../src/room/persistence/readers.ts";
import { Backup } from "../../src/storage/backup.ts";
import { Store } from "../../src/storage/store.ts";
import { Simulation, type TestRoom, testRoom } from "../../src/testing/simulation.ts";
import { wholeFrames } from "../../src/testing/whole-frames.ts";
import type { ChunkDraft } from "../../src/voxel/generate.ts";

const game = defineGame({
  name: "growth",
  entities: {
    hero: { ...t.position() },
    crate: {
      ...t.position(),
      count: t.int(),
      note: t.string({ max: 100_000 }),
      items: t.list(t.struct({ kind: t.int(), count: t.int() }), { max: 27 }),
    },
  },
  avatar: "hero",
  materials: { stone: { solid: true }, wood: { solid: true }, glass: { solid: true } },
});

const FAR = 60_000;
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
/** Decoding makes a flat string, as one from a client or from storage is. Padding would share its bytes. */
const textOf = (bytes: number, serial: number) => new TextDecoder().decode(Buffer.alloc(bytes, String(serial)));

function generate(chunk: ChunkDraft<"stone" | "wood" | "glass">): void {
  const [x, y, z] = chunk.min;
  for (let i = 0; i < 4096; i += 5)
    chunk.set(x + (i & 15), y + (i >> 8), z + ((i >> 4) & 15), i % 3 ? "stone" : "wood");
}

function rulesOf({ speed = 0.25, radius = 24, viewRadius = 16 }) {
  return defineRoom(game, {
    maxPlayers: 1000,
    interest: { radius },
    bytesPerSecond: 2 ** 21,
    limits: { timers: 100_000 },
    world: { bounds: { min: [0, 0, 0], max: [FAR, 63, FAR] }, viewRadius, generate },
    onJoin(room, player) {
      const place = room.players.length;
      player.avatar = room.spawn("hero", { x: 100 + 40 * (place % 20), z: 100 + 2 * place }, { owner: player });
    },
    onTick(room, dt) {
      for (const hero of room.all("hero")) hero.x += speed * 20 * dt;
    },
    actions: { ring: { args: { n: t.int() }, run: (room) => void room.schedule(5000, "ring", { n: 0 }) } },
  });
}

type Rules = ReturnType<typeof rulesOf>;
const open = (rules: Rules) => testRoom(rules);
type Sim = ReturnType<typeof open>;
type Room = Parameters<Parameters<Sim["run"]>[0]>[0];

export function simulationOf(sim: TestRoom): Simulation {
  if (sim instanceof Simulation) return sim;
  throw new Error("This is not a room under test.");
}

/** A player who acknowledges every frame, and nothing else. `whole` counts the snapshots that have come to their end. */
function seat(sim: Sim, playerId: string): { whole: number } {
  const player = { whole: 0 };
  const wholeFrame = wholeFrames();
  const quiet = { answered: 0, event: 0, clockMs: 0, viewTick: 0, inputs: [], presses: [], commands: [] };
  const network = simulationOf(trusted(sim)).network(playerId);
  const link = network.connect(offerProtocols({}), {
    open: () => link.send(encodeWire2Message({ kind: "hello", predicts: false, clockMs: 0 })),
    message(data) {
      const bytes = typeof data === "string" ? undefined : wholeFrame(data);
      const frame = bytes && decodeFrame(bytes);
      if (!frame || frame.kind === "schema") return;
      if ((frame.notes?.remaining ?? (frame.kind === "snapshot" ? 0 : 1)) === 0) player.whole++;
      link.send(encodeWire2Message({ kind: "update", epoch: frame.epoch, frame: frame.number, ...quiet }));
    },
    close(_code, reason) {
      throw new Error(`${playerId} was dropped: ${reason}`);
    },
  });
  return player;
}

/** Makes `count` things, `each` in a tick. Returns how many the room took before it refused one. */
async function build(sim: Sim, count: number, each: number, make: (room: Room, index: number) => unknown) {
  for (let made = 0; made < count; made += each) {
    try {
      sim.run((room) => void times(Math.min(each, count - made), (index) => make(room, made + index)));
    } catch (error) {
      if (Object(error).code !== "too_large") throw error;
      return made;
    }
    await sim.step();
  }
  return count;
}

/** Ten seconds of play with `change` in each tick, an unclean stop, and ten seconds more. */
async function play(sim: Sim, players: number, change: (room: Room, tick: number) => unknown = () => {}) {
  const seated = times(players, (index) => seat(sim, `p${index}`));
  for (let tick = 0; tick < 400; tick++) {
    if (tick === 200) simulationOf(trusted(sim)).object.evict();
    sim.run((room) => void change(room, tick));
    await sim.step();
  }
  for (let tick = 0; tick < 2000 && seated.some(({ whole }) => whole < 2); tick++) await sim.step();
  if (seated.some(({ whole }) => whole < 2)) throw new Error("A player never had the whole of both snapshots.");
}

const crateAt = (room: Room, index: number, values = {}) =>
  room.spawn("crate", { x: 8 * (index % 400), z: 8 * Math.floor(index / 400), ...values });
const touch = (room: Room, tick: number, share: number) => {
  const crates = room.all("crate");
  for (let i = tick % share; i < crates.length; i += share) crates[i].count++;
};
const slots = (index: number) => times(27, (slot) => ({ kind: slot, count: index }));

/** Each makes its rooms with `room`, which lets the benchmark watch them. */
type Scene = (room: (options: Parameters<typeof rulesOf>[0]) => Sim, scale: number) => Promise<void>;

/** Played at the scales 1 and 10. */
export const GROWING: Record<string, Scene> = {
  async "10,000 entities"(room, scale) {
    const sim = room({});
    await build(sim, 10_000 * scale, 1000, crateAt);
    await play(sim, 4, (room, tick) => touch(room, tick, 200));
  },
  async "4 kB in each of 1,000 entities"(room, scale) {
    const sim = room({});
    await build(sim, 1000, 20, (room, index) => crateAt(room, index, { note: textOf(4000 * scale, index) }));
    await play(sim, 4, (room, tick) => Object.assign(room.all("crate")[tick], { note: textOf(4000 * scale, tick) }));
  },
  async "5,000 timers"(room, scale) {
    const sim = room({});
    await build(sim, 5000 * scale, 50 * scale, (room, n) => room.schedule(5000, "ring", { n }));
    await play(sim, 4);
  },
  async "20 players"(room, scale) {
    const sim = room({});
    await build(sim, 20_000, 1000, crateAt);
    await play(sim, 20 * scale);
  },
  async "10 cell edits a tick"(room, scale) {
    const edit = (room: Room, n: number) => room.world.set((n * 37) % 512, n % 64, (n * 101) % 509, "glass");
    await play(room({}), 4, (room, tick) => times(10 * scale, (index) => edit(room, tick * 100 + index)));
  },
};

/** Played once, for their memory. `scale` shrinks them for the quick pass. */
export const LARGEST: Record<string, Scene> = {
  async "entities with 27-item lists, until the room refuses"(room, scale) {
    const sim = room({});
    await build(sim, 80_000 * scale, 200, (room, index) => crateAt(room, index, { items: slots(index) }));
    await play(sim, 4);
  },
  async "entities with 40 kB of text, until the room refuses"(room, scale) {
    const sim = room({});
    await build(sim, 3100 * scale, 100, (room, index) => crateAt(room, index, { note: textOf(40_000, index) }));
    await play(sim, 4);
  },
  async "bare entities, until the room refuses"(room, scale) {
    const sim = room({});
    await build(sim, 199_000 * scale, 1000, crateAt);
    await play(sim, 4, (room, tick) => touch(room, tick, 2000));
  },
  async "100 players who each see 2 MB, through a restart"(room, scale) {
    const sim = room({ radius: 4000, speed: 0 });
    await build(sim, 2000 * scale, 500, (room, index) => crateAt(room, index, { note: textOf(1000, index) }));
    await play(sim, 100);
  },
  async "four rooms, each with an explorer"(room, scale) {
    const sims = times(4, () => room({ speed: 8, viewRadius: 64 }));
    for (const sim of sims) seat(sim, "explorer");
    for (let tick = 0; tick < 1200 * scale; tick++) for (const sim of sims) await sim.step();
  },
  async "a restore over a live room, both full"(room, scale) {
    const [source, target] = times(2, () => room({}));
    const [from, to] = [source, target].map((sim) => simulationOf(trusted(sim)).object);
    for (const sim of [source, target]) {
      await build(sim, 3100 * scale, 100, (room, index) => crateAt(room, index, { note: textOf(40_000, index) }));
      if (sim === source) await sim.hibernate();
    }
    const backup = new Backup(from.sql, readUnfolded(new Store(from.sql)));
    const { lifecycle, rules } = to;
    if (!rules) throw new Error("The room to restore has no rules.");
    const read = async () => backup.next();
    await target.settle(
      restoreRoom(rules.$, trusted<{ platform: Platform }>(lifecycle).platform, trusted(lifecycle), read, () => {}),
    );
  },
};

export function playScene(name: string, scale: number, watch: (sim: Simulation) => void): Promise<void> {
  return (GROWING[name] ?? LARGEST[name])((options) => {
    const sim = open(rulesOf(options));
    watch(simulationOf(trusted(sim)));
    return sim;
  }, scale);
}
