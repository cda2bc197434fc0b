import { describe, expect, test } from "vitest";
import { until } from "../harness.js";
import { GRACE_MS } from "./game.js";
import { notesOf, useStage } from "./stage.js";

const stage = useStage();
/** How long a tombstone stands (ID3). */
const TOMBSTONE_MS = 10_000;

describe.concurrent("a room that is aborted", () => {
  test("CM6 of three players one returns, and the others get their grace and then one onLeave each", async () => {
    const room = stage.room("three");
    const [ann, bob] = [await room.join("Ann"), await room.seat("Bob"), await room.seat("Cy")];
    await room.abort();
    expect((await bob.closed).code).toBe(1006);
    await until(() => ann.epoch === 2 && ann.all("hero").length === 1);
    const notes = await room.act("notes");
    for (const name of ["Bob", "Cy"]) {
      const [dropped, left, ...more] = notes.filter(({ text }) => text.startsWith(name));
      expect([dropped.text, left.text, more]).toEqual([`${name} dropped`, `${name} left`, []]);
      expect(left.atMs - dropped.atMs).toBeGreaterThanOrEqual(GRACE_MS);
    }
    expect(ann.avatar.name).toBe("Ann");
  });

  test("FL6 a command that ends the object is refused in the end, and its neighbours run once", async () => {
    const room = stage.room("poisoned");
    const ann = await room.join("Ann");
    await ann.call("note", { text: "first" });
    const calls = [ann.call("note", { text: "before" }), ann.call("die"), ann.call("note", { text: "after" })];
    const outcomes = await Promise.allSettled(calls);
    expect(outcomes.map(({ reason }) => reason?.code)).toEqual([undefined, "internal", undefined]);
    expect((await room.notes()).filter((text) => !text.startsWith("Ann"))).toEqual(["first", "before", "after"]);
    expect(await until(() => room.logged("job_refused")[0])).toMatchObject({ handler: "commands.die" });
  });

  test("CM6 when nobody returns, the alarm alone ends the seats", async () => {
    const room = stage.room("deserted");
    await room.seat("Bob");
    await room.abort();
    await until(async () => (await room.probe()).alarmAtMs);
    await room.ring();
    await until(() => room.logged("leave").length > 0);
    expect(await room.notes()).toEqual(["Bob dropped", "Bob left"]);
  });

  test("125 chunks, 500 entities and the pruning of 1,000 tombstones commit together, or not at all", async () => {
    const room = stage.room("bulk");
    const holdings = async () => {
      const bricks = await room.act("bricks");
      const { entities, tombstones } = await room.status();
      return { bricks, entities, tombstones };
    };
    await room.stub("create", { motes: 1000 });
    await room.act("sweep");
    const { now, tombstones } = await room.status();
    expect(tombstones).toBe(1000);
    await expect(room.act("bulk", { refuse: true })).rejects.toMatchObject({ code: "changed_my_mind" });
    await room.abort();
    expect(await holdings()).toMatchObject({ bricks: 0, entities: 0 });

    await until(() => Date.now() > now + TOMBSTONE_MS);
    await room.act("bulk", { refuse: false });
    // The first boot replays the journal and folds it, so the second reads pages and regions.
    for (const source of ["journal", "checkpoint"]) {
      await room.abort();
      expect(await holdings(), source).toEqual({ bricks: 125, entities: 500, tombstones: 0 });
    }
  });
});

describe("workerd under SIGKILL", () => {
  test("CM2 ST1 every acknowledged command and edit is there exactly once, and clients return by themselves", async () => {
    const room = stage.room("killed", "Patient");
    const clients = [await room.join("Ann"), await room.join("Bob")];
    const acknowledged = [];
    let [building, cells, allowed, inFlight] = [true, 0, 0, 0];
    const build = async (client) => {
      while ((await until(() => !building || cells < allowed)) && building) {
        const [x, z] = [cells % 24, Math.floor(cells++ / 24)];
        inFlight++;
        acknowledged.push({ x, z, serial: await client.call("build", { x, z }) });
        inFlight--;
      }
    };
    const builders = [...clients, ...clients, ...clients].map(build);
    for (let kill = 1; kill <= 3; kill++) {
      allowed = cells + 150;
      const enough = acknowledged.length + 30;
      await until(() => acknowledged.length >= enough && inFlight > 0);
      await stage.server.kill();
      await stage.server.restart();
      await until(() => clients.every(({ epoch, status }) => epoch > kill && status === "connected"));
    }
    building = false;
    await Promise.all(builders);

    const stored = (await room.act("notes")).filter(({ text }) => text.startsWith("built"));
    const expected = acknowledged.map(({ x, z, serial }) => ({ text: `built ${x},${z}`, serial }));
    expect(stored).toMatchObject(expected.sort((a, b) => a.serial - b.serial));
    const late = await room.join("Late");
    for (const client of [...clients, late]) {
      await until(() => acknowledged.every(({ x, z }) => client.world.get(x, 0, z)?.name === "brick"));
      await until(() => notesOf(client).filter((text) => text.startsWith("built")).length === cells);
    }
  });

  test("CM7 a timer outlives the process, and fires in a room that nobody visits", async () => {
    const room = stage.room("orphan");
    await room.stub("create");
    await room.act("reportLater", { delayMs: 2000, texts: ["late"] });
    await stage.server.kill();
    await stage.server.restart();
    await until(() => room.reports.length > 0);
    expect((await room.notes()).filter((text) => text === "late")).toEqual(["late"]);
  });
});
