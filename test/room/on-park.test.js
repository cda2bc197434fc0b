import { t } from "edgeroom";
import { expect, test } from "vitest";
import { coinRoom, dump, failNext, flat, outcome, thrown } from "./coin-room.js";

/** Longer than `idleMs` and the rest that comes before parking. */
const UNTIL_PARKED_MS = 8000;

/** A room whose `onPark` is among the hooks that it traces. */
function parkingRoom(options = {}, testOptions = undefined) {
  const onPark = (room) => {
    sim.trace.hooks.push("onPark");
    return options.onPark?.(room);
  };
  const sim = coinRoom({ ...options, onPark }, {}, testOptions);
  return sim;
}

test("onPark runs once when the room parks, and not while it rests, stays parked or leaves memory", async () => {
  const sim = parkingRoom();
  await sim.join("ann");
  await sim.advance(4000);
  expect(sim.hooks("onPark")).toEqual([]);
  await sim.advance(4000);
  expect(sim.stats.parked).toBe(true);
  expect(sim.hooks("onPark")).toHaveLength(1);
  await sim.advance(300_000);
  await sim.hibernate();
  expect(sim.hooks()).toEqual(["onCreate", "onBoot", "onJoin ann", "onPark"]);
});

test("a room that wakes in memory keeps its memory, has no onBoot, and runs onPark again", async () => {
  const counted = [];
  const sim = parkingRoom({ memory: () => ({ parks: 0 }), onPark: ({ memory }) => void counted.push(++memory.parks) });
  const ann = await sim.join("ann");
  await sim.advance(UNTIL_PARKED_MS);
  await sim.call(ann, "earn");
  await sim.advance(UNTIL_PARKED_MS);
  expect(counted).toEqual([1, 2]);
  expect(sim.hooks("onBoot")).toHaveLength(1);

  await sim.hibernate();
  await sim.call(ann, "earn");
  await sim.advance(UNTIL_PARKED_MS);
  expect(counted, "hibernation loses the memory").toEqual([1, 2, 1]);
  expect(sim.hooks("onBoot")).toHaveLength(2);
});

test.each([
  ["ticking", 0, ["onClose", "onPark"]],
  ["parked", UNTIL_PARKED_MS, ["onPark", "onClose", "onPark"]],
])("a %s room that is closed runs onPark last", async (_phase, waitMs, hooks) => {
  const sim = parkingRoom();
  const ann = await sim.join("ann");
  await sim.advance(waitMs);
  await sim.script(ann, (room) => room.close());
  await sim.advance(UNTIL_PARKED_MS);
  expect(sim.hooks().filter((hook) => hook === "onPark" || hook === "onClose")).toEqual(hooks);
  expect(sim.hooks().at(-1)).toBe("onPark");
  expect(sim.logs).toEqual([]);
});

test("a boot that ends with a failed commit runs onPark before the next one begins", async () => {
  const sim = parkingRoom();
  const ann = await sim.join("ann");
  failNext(sim, /INSERT|REPLACE|UPDATE/);
  expect(await sim.call(ann, "earn")).toBe(1);
  expect(sim.hooks().filter((hook) => hook === "onPark" || hook === "onBoot")).toEqual(["onBoot", "onPark", "onBoot"]);
});

async function closeRoom(sim, client) {
  await sim.script(client, (room) => room.close());
  await sim.step(5);
}

/** What `read` gives in each `onPark` of a room with a coin, a floor and a row, which `end` parks or closes. */
async function readInOnPark(end, read) {
  const seen = [];
  const sim = parkingRoom({
    world: flat,
    tables: { score: { points: t.int() } },
    onCreate(room) {
      room.spawn("coin", { value: 7 });
      room.tables.score.set("ann", { points: 3 });
    },
    onPark: (room) => void seen.push(read(room)),
  });
  await end(sim, await sim.join("ann"));
  return seen;
}

const letPark = (sim) => sim.advance(UNTIL_PARKED_MS);
const readRows = (room) => room.tables.score.list();

test.each([
  ["parks", letPark],
  ["closes", closeRoom],
])("onPark can read entities and cells as the room %s", async (_ending, end) => {
  const read = (room) => ({ value: room.first("coin").value, ground: room.world.get(99, -1, 99).name });
  expect(await readInOnPark(end, read)).toEqual([{ value: 7, ground: "stone" }]);
});

test("onPark can read tables as the room parks", async () => {
  expect(await readInOnPark(letPark, readRows)).toEqual([[["ann", { points: 3 }]]]);
});

test("onPark can read tables as the room closes", async () => {
  expect(await readInOnPark(closeRoom, readRows)).toEqual([[["ann", { points: 3 }]]]);
});

test.each([
  [
    "throws",
    "Nothing to free.",
    () => {
      throw new Error("Nothing to free.");
    },
  ],
  ["is async", "returned a promise", async () => {}],
])("an onPark that %s is logged, and the room parks, wakes and closes as usual", async (_fault, words, onPark) => {
  const sim = parkingRoom({ onPark });
  const ann = await sim.join("ann");
  await sim.call(ann, "earn");
  await sim.advance(UNTIL_PARKED_MS);
  expect(sim.stats.parked).toBe(true);
  expect(sim.logs).toMatchObject([{ level: "error", where: "onPark", message: expect.stringContaining(words) }]);
  expect(await sim.call(ann, "earn")).toBe(2);
  await sim.hibernate();
  expect(await sim.call(ann, "earn")).toBe(3);
  expect(ann.stats.snapshots).toBe(1);
  await closeRoom(sim, ann);
  expect(await outcome(sim.call(ann, "earn"))).toBe("room_closed");
});

const WRITES = {
  "a durable field": (room) => room.first("hero").gold++,
  "a volatile field": (room) => room.first("hero").x++,
  spawn: (room) => room.spawn("coin"),
  destroy: (room) => room.destroy(room.first("hero")),
  teleport: (room) => room.teleport(room.first("hero"), [1, 2, 3]),
  setOwner: (room) => room.setOwner(room.first("hero"), null),
  "a cell": (room) => room.world.set(0, 0, 0, "wood"),
  "a row": (room) => room.tables.score.set("ann", { points: 1 }),
  "a player's team": (room) => Object.assign(room.player("ann"), { team: "red" }),
  "a player's view": (room) => Object.assign(room.player("ann"), { viewAt: [1, 2, 3] }),
  emit: (room) => room.emit("said", { n: 1 }),
  "a volatile emit": (room) => room.emit("said", { n: 1 }, { volatile: true }),
  schedule: (room) => room.schedule(1000, "mint"),
  atomic: (room) => room.atomic(() => room.spawn("coin")),
  setListing: (room) => room.setListing({ open: false }),
  kick: (room) => room.kick("ann"),
  close: (room) => room.close(),
};

test.each(Object.entries(WRITES))("onPark is refused a write: %s", async (_name, write) => {
  const attempts = [];
  const sim = parkingRoom({
    world: flat,
    tables: { score: { points: t.int() } },
    onPark(room) {
      const stored = dump(sim);
      attempts.push({ code: thrown(() => void write(room)), stored });
    },
  });
  const ann = await sim.join("ann");
  await sim.advance(UNTIL_PARKED_MS);
  expect(attempts).toEqual([{ code: "read_only", stored: dump(sim) }]);
  expect(sim.stats.parked).toBe(true);
  expect(await sim.call(ann, "earn"), "the room can be written again once it wakes").toBe(1);
  expect(ann.avatar.x).toBe(0);
  expect(ann.all("coin")).toEqual([]);
});
