// What the first release wrote on workerd, as release.test.js recorded it.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { join } from "edgeroom/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { dump, times } from "../room/coin-room.js";
import { startWorker } from "../workerd/harness.js";
import { roomFromTables } from "./recording.js";
import { game, HOUSES, housesOf, rules, STANDING } from "./town.js";

const read = (file) => gunzipSync(readFileSync(new URL(`../fixtures/format-1/${file}.gz`, import.meta.url)));

function expectTown(sim) {
  sim.run((room) => {
    expect(JSON.stringify(housesOf(room)) === JSON.stringify(STANDING), "the houses").toBe(true);
    expect(room.player("bob").avatar.gold).toBe(1);
    expect(times(40, (i) => room.world.get(16 * (i >> 1), i & 1, 0).name)).toEqual(times(40, () => "brick"));
  });
  expect([sim.object.loaded.timers().length, sim.object.loaded.slotCount]).toEqual([200, HOUSES + 1]);
}

/** The format that each stored page says it is in. */
const formatsOf = (sim) => new Set(dump(sim).room_pages.map(({ data }) => Number(data.slice(8, 10))));

describe.each(["parked-town.json", "crashed-town.json"])("%s", (file) => {
  const tables = JSON.parse(read(file));

  test("ST5: it is upgraded at boot, and opens whole before and after", async () => {
    const sim = roomFromTables(tables, rules);
    expect(formatsOf(sim)).toEqual(new Set([1]));
    expectTown(sim);
    expect(formatsOf(sim)).toEqual(new Set([2]));
    await sim.crash();
    expectTown(sim);
    const letters = [];
    (await sim.join("bob")).onEvent("letter", ({ number }) => letters.push(number));
    expect(letters).toEqual([1, 2]);
  });

  test("ST9: a crash at any write of the upgrade leaves it as it was", () => {
    const sim = roomFromTables(tables, rules);
    const before = JSON.stringify(dump(sim));
    sim.object.onLog = () => {};
    let crashes = 0;
    for (let opened = false; !opened; ) {
      let writesLeft = crashes;
      sim.object.sql.beforeExec = (query) => {
        if (/^(INSERT|DELETE)/.test(query) && writesLeft-- === 0) throw new Error("The power is off.");
      };
      try {
        opened = Boolean(sim.object.load());
      } catch (error) {
        expect([error.message, JSON.stringify(dump(sim)) === before]).toEqual(["The power is off.", true]);
        sim.object.crash();
        crashes++;
      }
    }
    sim.object.sql.beforeExec = undefined;
    expect(crashes).toBeGreaterThan(20);
    expectTown(sim);
  });
});

test("ST5: the town's backup restores whole", async () => {
  const server = await startWorker({ entry: new URL("town-worker.js", import.meta.url) });
  onTestFinished(() => server.stop());
  await server.admin("town", "/restore", read("town.backup"));
  const ann = await join(game, server.roomUrl("town"));
  onTestFinished(() => ann.leave());
  expect(housesOf(ann)).toEqual(STANDING);
});
