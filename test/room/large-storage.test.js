import { expect, test } from "vitest";
import { restoreRoom } from "../../src/room/host/admin/restore.ts";
import { Restores } from "../../src/worker/restores.ts";
import { failNext, outcome, times } from "./coin-room.js";
import { KiB, MiB, stock, textOf, warehouse } from "./warehouse.js";

const walk = (room) => {
  for (const hero of room.all("hero")) hero.x = (hero.x + 0.25) % 100;
};

const rewriteNotes = (room) => {
  for (const crate of room.all("crate")) crate.note = crate.note.replace(".", "!");
};

/** Runs `count` actions, a tick apart, and lets a checkpoint store what they did. */
async function inTurns(sim, count, action) {
  for (let turn = 0; turn < count; turn++) {
    sim.run((room) => action(room, turn));
    await sim.step();
  }
  await sim.advance(12_000);
}

test.each(["hero", "crate"])(
  "ST8: a %s that walks beside 4,095 crates of 4 kB writes under 1 MB a minute",
  async (type) => {
    const onTick = (room) => {
      const walker = room.first(type);
      if (walker) walker.x = (walker.x + 0.25) % 100;
    };
    const sim = warehouse({ onTick });
    await sim.join("ann");
    await inTurns(sim, 15, (room, turn) => stock(room, 273, 4 * KiB, 273 * turn));
    expect(await sim.bytesWrittenIn(60_000)).toBeLessThan(type === "hero" ? 10_000 : 1_000_000);
  },
);

test("ST8: 60 walkers with bags of 4 kB, and a small command in each tick, write no bag", async () => {
  const sim = warehouse({ onTick: walk });
  const clients = [];
  for (let i = 0; i < 60; i++) clients.push(await sim.join(`p${i}`));
  await inTurns(sim, 1, (room) =>
    room.all("hero").map((hero) => Object.assign(hero, { note: textOf(4 * KiB, hero.id) })),
  );
  sim.script = (_room, _n, player) => ++player.avatar.gold;
  const before = sim.stats.bytesWritten;
  for (let tick = 0; tick < 600; tick++) {
    void clients[tick % 60].call("script", {});
    await sim.step();
  }
  expect((sim.stats.bytesWritten - before) / 30).toBeLessThan(25_000);
  expect(sim.stats.bytesStored).toBeLessThan(MiB);
  await sim.crash();
  expect(sim.run((room) => room.all("hero").map(({ gold, note }) => [gold, note.length]))).toEqual(
    times(60, () => [10, 4 * KiB]),
  );
});

const CHANGES = {
  "a number beside a long list and a long text": (room) => room.first("crate").count++,
  "one text among many": (room, turn) => Object.assign(room.all("crate")[700], { note: textOf(20, turn) }),
  "one spawn among many": (room) => room.spawn("crate"),
  "one timer among many": (room) => room.schedule(1e9, "script", {}),
};

test.each(Object.keys(CHANGES))("ST8: %s costs a small entry, and a few pages", async (name) => {
  const sim = warehouse();
  await inTurns(sim, 1, (room) => {
    for (const crate of stock(room, 1500, KiB)) crate.items = times(200, (i) => i);
    times(5000, (n) => room.schedule(1e9, "script", { n, note: textOf(100) }));
  });
  expect(sim.stats.bytesStored).toBeGreaterThan(2 * MiB);
  sim.run((room) => CHANGES[name](room, 1));
  expect(await sim.bytesWrittenIn(100)).toBeLessThan(250);
  expect(await sim.bytesWrittenIn(12_000)).toBeLessThan(130 * KiB);
});

test("ST8: one seat's result rewrites neither the other seats nor their backlogs", async () => {
  const sim = warehouse({ graceMs: 600_000 });
  const ann = await sim.join("ann");
  for (let i = 0; i < 10; i++) sim.link(await sim.join(`p${i}`)).cut();
  await inTurns(sim, 10, (room, i) => room.emit("said", { text: textOf(200 * KiB) }, { to: `p${i}` }));
  sim.script = () => 1;
  void ann.call("script", {});
  expect(await sim.bytesWrittenIn(12_000)).toBeLessThan(20 * KiB);
});

test.each([
  ["the default", 1600, {}],
  ["a raised", 3100, { stateBytes: 200 * MiB }],
])("ST9: all that is acknowledged under %s stateBytes is stored, and opens again", async (_name, taken, limits) => {
  const sim = warehouse({ limits });
  const ann = await sim.join("ann");
  sim.script = (room, n) => stock(room, 100, 40_000, 100 * n).length;
  const answers = await sim.settle(Promise.all(times(31, (n) => outcome(ann.call("script", { n })))));
  expect(answers).toEqual(times(31, (n) => (100 * n < taken ? "ok" : "too_large")));
  for (const stop of [() => sim.crash(), () => sim.hibernate()]) {
    await stop();
    const sound = sim.run(
      (room) => room.all("crate").filter(({ count, note }) => note === textOf(40_000, count)).length,
    );
    expect(sound).toBe(taken);
  }
  expect(sim.stats.bytesStored).toBeLessThan(1.05 * taken * 40_000);
  expect(sim.logs.filter(({ level, code }) => level === "error" && code !== "too_large")).toEqual([]);
});

test("ST9, FL5: a large checkpoint is written a tick's bytes at a time", async () => {
  const sim = warehouse({ onTick: walk, limits: { tickBytes: 100 * KiB } });
  await sim.join("ann");
  await inTurns(sim, 1, (room) => stock(room, 500, 4 * KiB));
  sim.run(rewriteNotes);
  await sim.step();
  const written = [];
  for (let tick = 0; tick < 160; tick++) written.push(await sim.bytesWrittenIn(50));
  expect(written.filter((bytes) => bytes > 50 * KiB).length).toBeGreaterThan(15);
  expect(Math.max(...written)).toBeLessThan(140 * KiB);
});

test("ST9, ST1: a crash or a failed write after any step of a checkpoint loses nothing, while play goes on", async () => {
  const describe = (room) =>
    room
      .all("crate")
      .map(({ id, generation, count, note }) => [id, generation, count, note])
      .sort();
  const midway = [];
  for (let steps = 0; steps < 24; steps++) {
    const sim = warehouse({ onTick: walk, limits: { tickBytes: 20 * KiB, tombstones: 2 } });
    const isCheckpointing = () => sim.object.lifecycle.loaded.persister.isCheckpointing;
    await sim.join("ann");
    await inTurns(sim, 1, (room) => stock(room, 400, KiB));
    sim.run(rewriteNotes);
    while (!isCheckpointing()) await sim.step();
    for (let step = 0; step < steps; step++) {
      sim.run((room) => {
        const crates = room.all("crate");
        room.destroy(crates[(step * 37) % crates.length]);
        Object.assign(crates[(step * 91 + 5) % crates.length], { count: -step, note: textOf(step * 900, step) });
        stock(room, 1, 500, 1000 + step);
      });
      await sim.step();
    }
    const expected = sim.run(describe);
    midway.push(isCheckpointing());
    if (steps % 2) failNext(sim, /^INSERT.*(pages|meta)/);
    await sim.step();
    sim.object.sql.beforeExec = undefined;
    await sim.crash();
    expect(sim.run(describe), `after ${steps} steps`).toEqual(expected);
  }
  expect([midway[8], midway.at(-1)]).toEqual([true, false]);
});

test("ST8: a write that was rolled back is not stored with the entity's next change", async () => {
  const sim = warehouse();
  sim.run((room) => stock(room, 5, 500 * KiB));
  await sim.advance(7000);
  const rewriteAndFail = (room) => {
    rewriteNotes(room);
    throw new Error("As asked.");
  };
  expect(() => sim.run(rewriteAndFail)).toThrow("As asked.");
  sim.run((room) => room.all("crate").map((crate) => crate.count++));
  expect(await sim.bytesWrittenIn(7000)).toBeLessThan(10 * KiB);
});

test("ST9: a fault of storage while an upload is read is not taken for a bad backup, and the upload is kept", async () => {
  const sim = warehouse();
  const { lifecycle } = sim.object;
  const { config, platform } = lifecycle;
  const restores = new Restores(platform, (read) => restoreRoom(config, platform, lifecycle, read, () => {}));
  restores.upload("a").add(0, new Uint8Array(100));
  const restored = outcome(restores.fromUpload("a"));
  failNext(sim, /SELECT data FROM upload_parts/);
  expect(await sim.settle(restored)).not.toBe("bad_backup");
  expect(restores.upload("a").bytes).toBe(100);
});
