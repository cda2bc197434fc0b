import { expect, test } from "vitest";
import { endings, outcome, thrown, times } from "./coin-room.js";
import { KiB, MiB, stock, textOf, warehouse } from "./warehouse.js";

const SMALL = { limits: { stateBytes: MiB } };
const generate = (chunk) => chunk.fill([-4096, -16, -4096], [4095, -1, 4095], "stone");
const WORLD = { bounds: { min: [-4096, -16, -4096], max: [4095, 63, 4095] }, viewRadius: 16, generate };

async function fill(sim) {
  for (const bytes of [50 * KiB, KiB, 0]) {
    while (thrown(() => sim.run((room) => stock(room, 1, bytes))) === "ok") await sim.step();
  }
}

test("FL8: a room warns at three quarters of stateBytes, refuses growth past it, and grows again once it has room", async () => {
  const sim = warehouse(SMALL);
  sim.run((room) => stock(room, 7, 100 * KiB));
  await sim.step();
  expect(sim.logs).toEqual([]);
  sim.run((room) => stock(room, 3, 100 * KiB));
  await sim.step(2);
  expect(sim.logs).toMatchObject([{ event: "state_nearly_full", level: "warn", stateBytes: MiB }]);
  const before = sim.stateBytes();
  const growths = [
    (room) => stock(room, 30, KiB),
    (room) => Object.assign(room.first("crate"), { note: textOf(150 * KiB) }),
    (room) => room.all("crate").map((crate) => Object.assign(crate, { note: "\u4e00".repeat(90 * KiB) })),
    (room) => room.schedule(1000, "script", { note: textOf(200 * KiB) }),
  ];
  for (const grow of growths) expect(thrown(() => sim.run(grow))).toBe("too_large");
  expect([sim.stateBytes(), sim.counts().length]).toEqual([before, 10]);
  expect(sim.logged("limit")).toMatchObject([{ limit: "stateBytes" }]);
  sim.run((room) => room.destroy(room.first("crate")));
  expect(thrown(() => sim.run(growths[0]))).toBe("ok");
});

test("FL8: a full room still seats players, runs commands, timers and events, and shrinks", async () => {
  const sim = warehouse(SMALL);
  await fill(sim);
  const ann = await sim.join("ann");
  const heard = [];
  ann.onEvent("said", ({ text }) => heard.push(text));
  sim.script = (room, n, player) => {
    if (!player) return void room.emit("said", { text: "rang" });
    player.avatar.gold += n;
    room.first("crate").note = "less";
    room.schedule(100, "script", {});
  };
  await sim.settle(ann.call("script", { n: 5 }));
  await sim.advance(500);
  expect([ann.avatar.gold, heard]).toEqual([5, ["rang"]]);
});

test("FL8: the count is the same after a rollback, a crash and a wake, and returns to nothing", async () => {
  const sim = warehouse();
  const empty = sim.stateBytes();
  const timer = sim.run((room) => {
    for (const crate of stock(room, 50, 300)) crate.items = times(crate.count, (i) => i * 1e7);
    return room.schedule(1e9, "script", { note: textOf(5000) });
  });
  await sim.step();
  const held = sim.stateBytes();
  expect(held).toBeGreaterThan(empty + 50 * 300 + 5000);
  const spoil = (room) => {
    stock(room, 3, 999);
    room.destroy(room.first("crate"));
    room.first("crate").note = "";
    room.unschedule(timer);
    throw new Error("Undo it.");
  };
  for (const upset of [() => thrown(() => sim.run(spoil)), () => sim.crash(), () => sim.hibernate()]) {
    await upset();
    expect(sim.stateBytes()).toBe(held);
  }
  sim.run((room) => [room.all("crate").map((crate) => room.destroy(crate)), room.unschedule(timer)]);
  await sim.step();
  expect(sim.stateBytes()).toBe(empty);
});

test("FL8: a room that is already past stateBytes opens whole, plays on, and grows when the limit is raised", async () => {
  const sim = warehouse();
  sim.run((room) => stock(room, 40, 100 * KiB));
  await sim.deploy(SMALL);
  await sim.join("ann");
  expect(sim.counts()).toHaveLength(40);
  expect(thrown(() => sim.run((room) => stock(room, 1, 0)))).toBe("too_large");
  expect(thrown(() => sim.run((room) => Object.assign(room.first("crate"), { note: textOf(100 * KiB, 7) })))).toBe(
    "ok",
  );
  await sim.deploy({ limits: { stateBytes: 8 * MiB } });
  expect(thrown(() => sim.run((room) => stock(room, 10, 100 * KiB)))).toBe("ok");
});

test("FL5, FL8: 32 calls at once that each spawn 4 MB are all answered, with no reset", async () => {
  const sim = warehouse();
  const ann = await sim.join("ann");
  const losses = endings(ann);
  sim.script = (room, n) => stock(room, 4, 1_000_000, 4 * n).length;
  const answers = await sim.settle(Promise.all(times(32, (n) => outcome(ann.call("script", { n })))));
  expect(answers).toEqual([...times(16, () => "ok"), ...times(16, () => "too_large")]);
  expect([losses, ann.epoch, sim.logged("reset")]).toEqual([[], 1, []]);
  await sim.crash();
  expect(sim.counts()).toEqual(times(64, (i) => i));
});

test("FL8: a fill that is too large is refused before anything is generated or written", async () => {
  let generated = 0;
  const sim = warehouse({ world: { ...WORLD, generate: (chunk) => ++generated && generate(chunk) } });
  await sim.step();
  const { rowsWritten } = sim.stats;
  expect(thrown(() => sim.run((room) => room.world.fill([-2048, 0, -2048], [2047, 0, 2047], "wood")))).toBe(
    "too_large",
  );
  await sim.advance(4000);
  expect([generated, sim.stats.rowsWritten]).toEqual([0, rowsWritten]);
});

test("FL8: the chunks of all the rooms in an isolate share one budget, and none of their edits is lost", async () => {
  // 300 materials make each chunk take about 8 kB, so each room's would fit its own limit, and all of them would not.
  const materials = times(300, (i) => ({ name: `m${i}`, solid: true, fluid: false, hazard: false, opaque: true }));
  const model = {
    size: [16, 16, 16],
    count: 300,
    materials,
    forEach: (visit) => materials.map((material, i) => visit(i & 15, i >> 8, (i >> 4) & 15, material)),
  };
  const sims = times(4, () => warehouse({ world: WORLD }));
  const cached = () => sims.reduce((sum, sim) => sum + sim.run((room) => room.world.residentBytes), 0);
  for (let row = 0; row < 30; row++) {
    for (const sim of sims) {
      sim.run((room) => times(70, (i) => room.world.paste(model, [16 * i, 0, 16 * row])));
      await sim.step();
    }
    expect(cached()).toBeLessThan(50 * MiB);
  }
  expect(cached()).toBeGreaterThan(30 * MiB);
  for (const sim of sims) {
    expect(sim.run((room) => times(30, (row) => room.world.get(16 * row + 3, 0, 16 * row).name))).toEqual(
      times(30, () => "m3"),
    );
  }
});

function fillWithTimers(sim) {
  for (const bytes of [10 * KiB, 0]) {
    while (thrown(() => sim.run((room) => room.schedule(1e9, "script", { note: textOf(bytes) }))) === "ok");
  }
}

test.each([
  ["within its limit", 0],
  ["that was already past its limit", 2 * MiB],
])("FL8: a room %s gets its reserve once, however often it boots, and timers leave some to joins", async (_, bytes) => {
  const sim = warehouse();
  sim.run((room) => stock(room, 4, bytes / 4));
  await sim.step();
  await sim.deploy(SMALL);
  fillWithTimers(sim);
  const full = sim.stateBytes();
  for (let boots = 0; boots < 6; boots++) {
    await sim.step();
    await (boots % 2 ? sim.crash() : sim.hibernate());
    fillWithTimers(sim);
  }
  expect(sim.stateBytes()).toBe(full);
  expect(await outcome(sim.join("ann"))).toBe("ok");
});
