// Seeded mutations of what a room reads from outside. FUZZ_RUNS=20000 runs longer.
import { t } from "edgeroom";
import { expect, test } from "vitest";
import { pack } from "../../src/base/msgpack.ts";
import { unpack } from "../../src/base/unpack.ts";
import { encodeMessage } from "../../src/protocol/wire-1/messages.ts";
import { Store } from "../../src/storage/store.ts";
import { seededRandom } from "../../src/testing/random.ts";
import {
  bareSocket,
  coin,
  coinRoom,
  coinRules,
  dump,
  endings,
  flat,
  HELLO,
  hero,
  seatedSocket,
  thrown,
} from "./coin-room.js";

const RUNS = Number(process.env.FUZZ_RUNS ?? 120);
const TIMEOUT_MS = 60_000 + 200 * RUNS;
const ODDITIES = [
  null,
  true,
  -1,
  0,
  1,
  0.5,
  4096,
  2 ** 24,
  2 ** 32,
  2 ** 53 - 1,
  1e308,
  NaN,
  Infinity,
  "",
  "__proto__",
  [],
  [[]],
  {},
];
const world = { ...flat, viewRadius: 1 };

/** Half of the time changes a value inside the MessagePack, which gets further than changing its bytes. */
function mutate(bytes, random) {
  const below = (count) => Math.floor(random() * count);
  const inBytes = (source) => {
    const edited = [...source];
    for (let edits = 1 + below(3); edits > 0; edits--) {
      const inserted = Array.from({ length: below(5) }, () => (below(2) ? 255 : below(256)));
      edited.splice(below(edited.length), below(2) ? inserted.length : below(4), ...inserted);
    }
    return Uint8Array.from(edited);
  };
  const inValue = (value) => {
    if (value instanceof Uint8Array) return inBytes(value);
    const keys = typeof value === "object" && value ? Object.keys(value) : [];
    if (keys.length === 0 || below(12) === 0) return ODDITIES[below(ODDITIES.length)];
    const key = keys[below(keys.length)];
    return Object.assign(value, { [key]: inValue(value[key]) });
  };
  const packed = thrown(() => unpack(bytes, "no")) === "ok";
  return packed && below(2) ? pack(inValue(unpack(bytes, "no"))) : inBytes(bytes);
}

test("FL3: a mutated message harms at most its own connection", { timeout: TIMEOUT_MS }, async () => {
  const sim = coinRoom({ world, graceMs: 0, onCreate: (room) => void room.spawn("coin") });
  const bob = await sim.join("bob");
  const [codes, closes] = [endings(bob), new Set()];
  const held = Uint8Array.of(1, 1, 200, 3, 7);
  for (let seed = 1; seed <= RUNS; seed++) {
    const eve = seed % 4 === 0 ? bareSocket(sim, "eve") : await seatedSocket(sim, "eve", { predicts: seed % 8 > 4 });
    const messages = [
      () => ({ ...HELLO, name: "Eve", args: { side: "blue" }, settings: { goal: 3 }, held }),
      () => eve.updateOf({ inputs: [[1, { dx: 0.5 }]], presses: [[1, "jump", 1, 0]] }),
      () =>
        eve.updateOf({
          commands: [
            [1, "earn", { gold: 2 }, 0],
            [2, "take", { coin: { type: "coin", id: 0, generation: 2 } }, 0],
          ],
        }),
      () => ({ kind: "resync", held }),
    ];
    eve.send(mutate(encodeMessage(messages[seed % 4]()), seededRandom(seed)));
    await sim.step(2);
    // What a message leaves in a seat has to load again too.
    if (seed % 5 === 0) await sim.hibernate();
    closes.add(eve.closed);
    eve.close();
    expect([await sim.call(bob, "earn"), codes, sim.logs], `seed ${seed}`).toEqual([seed, [], []]);
  }
  expect(closes).toContain("bad_message");
  expect(closes).toContain(undefined);
  expect(closes).not.toContain("internal");
});

async function busyRoom(parks) {
  const sim = coinRoom({ world, tasks: { post: { args: { n: t.int() }, run: async () => {} } } });
  const ann = await seatedSocket(sim, "ann");
  for (const checkpoints of [true, parks]) {
    sim.run((room) => {
      const door = room.spawn("coin", { label: "door" }, { owner: "ann" });
      room.world.occupy(door, [{ min: [2, 0, 0], max: [2, 1, 0] }], "wood");
      room.world.set(door.id, 0, 1, "wood");
      room.destroy(room.spawn("coin"));
      room.schedule(50, "melt", { coin: room.spawn("coin") });
      room.schedule(1e6, "mint");
      room.startTask("post", { n: 1 });
      room.emit("found", { coin: door });
    });
    await sim.step();
    if (checkpoints) await sim.hibernate();
  }
  expect(ann.closed).toBeUndefined();
  return sim;
}

/** Replaces one blob with a mutation of it, under a valid checksum. */
function mutateStored({ object: { sql } }, random) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const blobs = new Store(sql).tables.flatMap((table) => table.indexes().map((index) => [table, index]));
  const [table, index] = pick(blobs);
  const blob = table.read(index).bytes;
  const number = blob.subarray(0, table.kind === "journal" ? 1 : 0);
  table.write(index, Uint8Array.of(...number, ...mutate(blob.subarray(number.length), random)));
}

test("ST5: a mutated blob with a valid checksum loads and plays, or is refused by name", {
  timeout: TIMEOUT_MS,
}, async () => {
  const widened = coinRules({ world }, { entities: { coin: { ...coin, shine: t.int() }, hero } });
  const outcomes = new Set();
  for (let seed = 1; seed <= RUNS; seed++) {
    const sim = await busyRoom(seed % 2 === 0);
    sim.object.evict();
    if (seed % 3 === 0) sim.object.rules = widened;
    mutateStored(sim, seededRandom(seed));
    const before = dump(sim);
    const code = thrown(() => sim.run(() => {}));
    outcomes.add(code);
    const named = ["ok", "corrupt", "needs_migration", "migration_failed", "newer_version", "newer_format"];
    expect(named, `seed ${seed}: ${code.stack ?? code}`).toContain(code);
    if (code === "ok") {
      expect(sim.object.loaded.slotCount, `seed ${seed}`).toBeLessThan(2 ** 21);
      await seatedSocket(sim, "bob");
      await sim.hibernate();
      expect(
        sim.logs.filter(({ event }) => event === "reset"),
        `seed ${seed}`,
      ).toEqual([]);
    } else {
      expect(dump(sim), `seed ${seed}`).toEqual(before);
    }
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(["ok", "corrupt"]));
});
