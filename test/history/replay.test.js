import { defineGame, t } from "edgeroom";
import { openReplay } from "edgeroom/replay";
import { expect, onTestFinished, test, vi } from "vitest";
import { crc32 } from "../../src/base/checksum.ts";
import { seededRandom } from "../../src/testing/random.ts";
import { definition, game, vaultRules } from "./vault.js";
import { nowOf, vault } from "./vault-sim.js";

const withCode = (code) => expect.objectContaining({ code });
const holds = (bytes, text) => Buffer.from(bytes).includes(text);

/** Runs some code in the room, lets a second pass, and gives a time in that second. */
async function then(sim, change) {
  sim.run(change);
  await sim.advance(500);
  const atMs = nowOf(sim);
  await sim.advance(500);
  return atMs;
}

function walkers(options) {
  return vault({
    idleMs: Infinity,
    onTick(room, dt) {
      for (const hero of room.all("hero")) hero.x += hero.vx * dt;
    },
    ...options,
  });
}

test("HI2: a replay shows the entities and cells of any moment, forwards and back, with a client's callbacks", async () => {
  const sim = vault();
  const times = [
    await then(sim, (room) => room.spawn("sword", { edge: 1 }, { owner: "ann" })),
    await then(sim, (room) => {
      room.first("sword").edge = 2;
      room.world.set(1, -1, 1, "wood");
      room.world.set(1, 9, 1, "wood");
      room.world.occupy(room.first("sword"), [{ min: [5, 0, 0], max: [5, 0, 0] }], "wood");
    }),
    await then(sim, (room) => {
      room.destroy(room.first("sword"));
      room.world.set(1, -1, 1, "air");
    }),
  ];
  await sim.advance(20_000);
  const replay = await openReplay(game, sim.replay());
  const heard = [];
  for (const name of ["spawn", "change", "despawn"])
    replay.on(name, (_entity, detail) => heard.push(`${name} ${detail ?? ""}`.trim()));
  const look = () => ({
    swords: replay.all("sword").map(({ edge, ownerId }) => `${edge} ${ownerId}`),
    cell: replay.world.get(1, -1, 1).name,
    blocked: replay.world.raycast([0.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 9 }).status === "hit",
  });
  const states = [
    { swords: ["1 ann"], cell: "stone", blocked: false },
    { swords: ["2 ann"], cell: "wood", blocked: true },
    { swords: [], cell: "air", blocked: false },
  ];
  for (const place of [0, 1, 2, 1, 0, 2]) {
    await replay.seek(times[place]);
    expect({ now: replay.now, ...look() }).toEqual({ now: times[place], ...states[place] });
  }
  expect(heard).toEqual(["spawn", "change edge", "despawn destroyed", "spawn", "change edge", "despawn destroyed"]);

  const middle = await openReplay(game, sim.replay({ sinceMs: times[1], untilMs: times[1] + 100 }));
  await middle.seek(Infinity);
  expect(middle).toMatchObject({ startMs: times[1], endMs: times[1] + 100, now: times[1] + 100 });
  expect(middle.first("sword").edge).toBe(2);
});

test.each([true, false])("with motion %s, pose goes evenly between the samples", async (motion) => {
  const sim = walkers({ history: { motion } });
  await sim.join("ann");
  sim.run((room) => (room.first("hero").vx = 2));
  await sim.advance(6000);
  const [atMs, x] = sim.run((room) => [room.now, room.first("hero").x]);
  await sim.advance(12_000);
  const replay = await openReplay(game, sim.replay());
  for (let ms = 0; ms < 5000; ms += 137) {
    await replay.seek(atMs + ms);
    expect(replay.pose(replay.first("hero")).x).toBeCloseTo(x + (2 * ms) / 1000, 1);
  }
});

test("a teleport is not interpolated, and an attached entity stays on its parent", async () => {
  const sim = walkers({ history: { motion: true } });
  await sim.join("ann");
  const fromMs = await then(sim, (room) => {
    room.first("hero").vx = 1.37;
    room.attach(room.spawn("sword"), room.first("hero"), [0.333, 1, 0]);
  });
  await then(sim, (room) => room.teleport(room.first("hero"), [-500, 0, 0]));
  const replay = await openReplay(game, sim.replay());
  for (let ms = fromMs; ms < replay.endMs; ms += 7) {
    await replay.seek(ms);
    const { x } = replay.pose(replay.first("hero"));
    expect(x > 0 || x < -490).toBe(true);
    expect(replay.pose(replay.first("sword")).x - x).toBeCloseTo(0.333, 9);
  }
});

test("HI2: without allFields it has no causes, rows, seats, hidden types or hidden fields", async () => {
  const sim = vault();
  const ann = await sim.join("ann", { name: "SeatName" });
  await sim.settle(ann.call("forge", { edge: 3 }));
  await then(sim, (room) => {
    room.first("sword").curse = "SecretCurse";
    room.spawn("ghost", { name: "SecretGhost" });
    room.tables.ledger.set("ann", { note: "SecretNote" });
  });
  const secrets = ["SecretCurse", "SecretGhost", "SecretNote", "SeatName", "forge", "gold"];
  const [open, whole] = [sim.replay(), sim.replay({ allFields: true })];
  expect(secrets.filter((text) => holds(open, text))).toEqual([]);
  expect(secrets.filter((text) => holds(whole, text))).toEqual(secrets);
  const replay = await openReplay(game, whole);
  await replay.seek(replay.endMs);
  expect({ curse: replay.first("sword").curse, ghost: replay.first("ghost").name }).toEqual({
    curse: "SecretCurse",
    ghost: "SecretGhost",
  });
});

test("HI2: not even the time of a hidden change shows", async () => {
  const sizeWith = async (curse) => {
    const sim = vault();
    await then(sim, (room) => room.spawn("sword"));
    await then(sim, (room) => (room.first("sword").curse = curse));
    return sim.replay().length;
  };
  expect(await sizeWith("doom")).toBe(await sizeWith(""));
});

test.each([
  ["then", "server", "everyone"],
  ["now", "everyone", "server"],
])("HI2: a field that is hidden %s stays out", async (_when, before, after) => {
  const gameWith = (visibleTo) =>
    defineGame({ ...definition, entities: { ...definition.entities, sword: { curse: t.string({ visibleTo }) } } });
  const sim = vault();
  await sim.redeploy(vaultRules({}, gameWith(before)));
  await then(sim, (room) => room.spawn("sword", { curse: "SecretOne" }));
  await sim.redeploy(vaultRules({}, gameWith(after)));
  const sinceMs = await then(sim, (room) => (room.first("sword").curse = "SecretTwo"));
  expect(holds(sim.replay(), "Secret")).toBe(false);
  expect(holds(sim.replay({ sinceMs }), "SecretTwo")).toBe(after === "everyone");
});

test("HI2: a replay reaches back across a migration, and each game reads what it knows", async () => {
  const sim = vault();
  const beforeMs = await then(sim, (room) => [room.spawn("sword", { edge: 3 }), room.spawn("ghost", { name: "Boo" })]);
  const renamed = defineGame({
    ...definition,
    entities: { hero: definition.entities.hero, sword: { damage: t.int() }, ghost: {} },
  });
  const migrate = ({ type, fields }) => (type === "ghost" ? null : { type, fields: { damage: 10 * fields.edge } });
  await sim.redeploy(vaultRules({ version: 1, migrate }, renamed));
  await then(sim, () => {});
  const bytes = sim.replay({ sinceMs: beforeMs, allFields: true });
  const [old, current] = [await openReplay(game, bytes), await openReplay(renamed, bytes)];
  expect({
    edge: old.first("sword").edge,
    ghost: old.first("ghost").name,
    damage: current.first("sword").damage,
  }).toEqual({ edge: 3, ghost: "Boo" });
  for (const replay of [old, current]) await replay.seek(replay.endMs);
  expect({ edge: old.first("sword").edge, ghost: old.first("ghost"), damage: current.first("sword").damage }).toEqual({
    damage: 30,
  });
});

test("HI2: a replay starts where history does, and a span before that is not found", async () => {
  const sim = vault({ history: undefined });
  const earlyMs = await then(sim, (room) => room.spawn("sword", { edge: 1 }));
  await sim.redeploy(vaultRules());
  await then(sim, () => {});
  await then(sim, (room) => (room.first("sword").edge = 2));
  const replay = await openReplay(game, sim.replay());
  expect(replay.startMs).toBeGreaterThan(earlyMs);
  expect(replay.first("sword").edge).toBe(1);
  expect(() => sim.replay({ untilMs: earlyMs })).toThrow(withCode("not_found"));
});

test("a task stores the replay before its room closes", async () => {
  let stored;
  const save = {
    args: {},
    async run(_args, { replay }) {
      stored = await replay();
    },
  };
  const sim = vault({ tasks: { save }, onClose: (room) => void room.startTask("save") });
  const sword = sim.run((room) => room.spawn("sword"));
  // Enough for the replay to be made in several slices.
  for (let edge = 1; edge <= 300; edge++) {
    sim.run(() => Object.assign(sword, { edge, curse: String(edge).repeat(300) }));
    sim.tick();
  }
  sim.run((room) => room.close());
  await sim.advance(5000);
  expect(sim.stats.bytesStored).toBe(0);
  const replay = await openReplay(game, stored);
  await replay.seek(replay.endMs);
  expect(replay.first("sword").edge).toBe(300);
});

test("play runs at its speed, also backwards, and pauses at the end", async () => {
  const sim = vault();
  const atMs = await then(sim, (room) => room.spawn("sword"));
  await then(sim, (room) => room.destroy(room.first("sword")));
  const replay = await openReplay(game, sim.replay());
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  replay.play(2);
  vi.advanceTimersByTime(320);
  expect(replay.now - replay.startMs).toBe(640);
  vi.advanceTimersByTime(5000);
  expect({ now: replay.now, timers: vi.getTimerCount(), swords: replay.all("sword") }).toEqual({
    now: replay.endMs,
    timers: 0,
    swords: [],
  });
  replay.play(-1);
  vi.advanceTimersByTime(replay.endMs - atMs);
  replay.pause();
  expect({ timers: vi.getTimerCount(), swords: replay.all("sword").length }).toEqual({ timers: 0, swords: 1 });
});

test("while a replay plays, pose moves on whenever it is drawn", async () => {
  const sim = walkers();
  await sim.join("ann");
  sim.run((room) => (room.first("hero").vx = 2));
  await sim.advance(20_000);
  const replay = await openReplay(game, sim.replay());
  await replay.seek(replay.startMs + 7000);
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  replay.play();
  const { x } = replay.pose(replay.first("hero"));
  vi.advanceTimersByTime(8);
  expect(replay.pose(replay.first("hero")).x - x).toBeCloseTo(0.016, 3);
  replay.pause();
});

test("a damaged, truncated or foreign file gets a named error, even when it is sealed again", async () => {
  const sim = vault();
  const ann = await sim.join("ann");
  await sim.settle(Promise.all([ann.call("forge", { edge: 3 }), ann.call("build", { x: 1, y: 1, z: 1 })]));
  await then(sim, (room) => room.world.occupy(room.first("sword"), [{ min: [5, 0, 0], max: [5, 0, 0] }], "wood"));
  const bytes = sim.replay();
  for (const length of [0, 3, 8, 100, bytes.length - 1]) {
    await expect(openReplay(game, bytes.subarray(0, length))).rejects.toThrow(withCode("bad_replay"));
  }
  await expect(openReplay(game, "replay.bin")).rejects.toThrow(withCode("invalid_value"));
  await expect(openReplay(defineGame({ name: "other", entities: {} }), bytes)).rejects.toThrow(
    withCode("schema_mismatch"),
  );
  const random = seededRandom(1);
  const outcomes = new Set();
  for (let round = 0; round < 1000; round++) {
    const edited = bytes.slice();
    edited[Math.floor(random() * (edited.length - 4))] = random() * 256;
    new DataView(edited.buffer).setUint32(edited.length - 4, crc32(edited.subarray(0, -4)), true);
    const watch = async () => {
      const replay = await openReplay(game, edited);
      await replay.seek(replay.endMs);
      for (const hero of replay.all("hero")) replay.pose(hero);
      replay.world.get(1, 1, 1);
      return "played";
    };
    outcomes.add(await watch().catch((error) => error.code ?? error));
  }
  expect([...outcomes].filter((outcome) => !["schema_mismatch", "newer_format"].includes(outcome)).sort()).toEqual([
    "bad_replay",
    "played",
  ]);
});
