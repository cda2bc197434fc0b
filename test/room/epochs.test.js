import { expect, test } from "vitest";
import { encodeMessage } from "../../src/protocol/wire-1/messages.ts";
import { decodeConnections, encodeConnections } from "../../src/room/persistence/format-1/parked.ts";
import { CONNECTIONS, Store } from "../../src/storage/store.ts";
import { bareSocket, coinRoom, dump, endings, failNext, outcome, seatedSocket } from "./coin-room.js";

const storedEpoch = (sim) => new Store(sim.object.sql).boot.epoch;
const rejected = (sim) => sim.object.loaded.status().rejected;

test.each([
  ["a message", (sim, ann) => sim.call(ann, "earn")],
  ["a join", (sim) => sim.join("bob")],
  ["a close", (sim, ann) => sim.link(ann).cut()],
  ["the alarm", (sim) => sim.advance(9000)],
  ["an action", (sim) => sim.settle(sim.object.lifecycle.act("mint"))],
])("EP1: a wake by %s stores the next epoch", async (_, wake) => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  sim.run((room) => room.schedule(8000, "mint"));
  await sim.hibernate();
  expect(storedEpoch(sim)).toBe(1);
  await wake(sim, ann);
  await sim.step(2);
  expect([storedEpoch(sim), sim.object.loaded.room.epoch]).toEqual([2, 2]);
});

test("EP1: a boot that cannot commit its epoch sends nothing under it", async () => {
  const sim = coinRoom();
  await sim.join("ann");
  await sim.hibernate();
  failNext(sim, /INSERT.*meta/);
  const bob = await seatedSocket(sim, "bob");
  expect([bob.frames, bob.closed, storedEpoch(sim)]).toEqual([[], "internal", 1]);
});

test.each([{ epoch: 7 }, { instance: "another" }])("EP2: a room that finds %o is fenced", async (change) => {
  const sim = coinRoom();
  const ann = await seatedSocket(sim, "ann");
  const rival = new Store(sim.object.sql);
  rival.commit(() => rival.writeBoot({ ...rival.boot, ...change }));
  const before = dump(sim);
  ann.update({ commands: [[1, "earn", {}, 0]] });
  await sim.step(2);
  expect(dump(sim)).toEqual(before);
  expect([ann.frames.length, ann.closed, sim.logs[0].event]).toEqual([1, "restarted", "fenced"]);
});

test.each([false, true])("EP3: a superseded socket changes nothing (hibernating: %s)", async (hibernates) => {
  const sim = coinRoom();
  const first = await seatedSocket(sim, "ann");
  const { instance, client } = first.frames[0].notes.welcome;
  if (hibernates) await sim.hibernate();
  const second = await seatedSocket(sim, "ann", { resume: { instance, client } });
  const late = encodeMessage({ ...second.updateOf({ commands: [[1, "earn", {}, 0]] }), frame: 0 });
  if (hibernates) await sim.hibernate();
  sim.object.lifecycle.message(first.roomEnd, late);
  sim.object.lifecycle.message(first.roomEnd, encodeMessage({ kind: "leave" }));
  sim.object.lifecycle.closed(first.roomEnd);
  await sim.step(3);
  expect([first.closed, second.closed]).toEqual(["superseded", undefined]);
  expect(sim.run((room) => room.all("hero").map(({ gold }) => gold))).toEqual([0]);
  expect(sim.hooks().filter((hook) => hook.endsWith("ann"))).toEqual(["onJoin ann"]);
});

test.each([false, true])("EP3: a displaced client is replaced and stops (offline: %s)", async (offline) => {
  const sim = coinRoom();
  const old = await sim.join("ann");
  const codes = endings(old);
  if (offline) sim.link(old).cut();
  const young = await sim.join("ann");
  await sim.crash();
  sim.link(old).restore();
  await sim.advance(40_000);
  expect([old.status, codes.at(-1), young.status]).toEqual(["closed", "replaced", "connected"]);
  expect(young.stats.snapshots).toBe(2);
  expect(sim.hooks("onJoin")).toHaveLength(1);
});

test.each(["crash", "evict"])(
  "EP4: after an unclean %s a client gets a snapshot and resends its input",
  async (stop) => {
    const sim = coinRoom();
    const ann = await sim.join("ann");
    const { avatar } = ann;
    ann.setInput({ dx: 1 });
    await sim.step(40);
    const { tick } = ann;
    sim.object[stop]();
    while (ann.epoch === 1) await sim.step();
    expect(ann.stats.snapshots).toBe(2);
    expect(ann.tick).toBeLessThan(tick);
    const { x } = avatar;
    await sim.step(10);
    expect(ann.avatar).toBe(avatar);
    expect(avatar.x).toBeGreaterThan(x + 5);
  },
);

test("EP4: packets of an older epoch are rejected both ways", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const [down, up] = [[], []];
  sim.link(ann).onFrame((bytes) => down.push(bytes));
  sim.link(ann).tamperUp = (bytes) => up.push(bytes) && [{ bytes }];
  await sim.call(ann, "earn");
  const [oldFrame, oldMessage] = [down.at(-1), up.at(-1)];
  await sim.crash();
  await sim.call(ann, "earn");
  sim.link(ann).socket.send(oldFrame);
  sim.object.lifecycle.message(sim.link(ann).socket, oldMessage);
  await sim.step(2);
  expect(ann.avatar.gold).toBe(2);
  expect(ann.stats.rejected.old_epoch).toBe(1);
  expect(rejected(sim).old_epoch).toBe(1);
});

test("EP5: the command that wakes a room runs once, with no snapshot, however many wakes there were", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  for (let wake = 0; wake < 3; wake++) {
    await sim.hibernate();
    sim.run(() => {});
    await sim.step(3);
  }
  await sim.hibernate();
  expect(ann.epoch).toBe(1);
  expect(await sim.call(ann, "earn")).toBe(1);
  expect([ann.epoch, ann.stats.snapshots, ann.avatar.gold]).toEqual([5, 1, 1]);
});

test.each([
  ["a tombstone", (coin) => coin.id],
  ["a slot that was never used", () => 5000],
])("EP5: a parked view that names %s is replaced by a snapshot", async (_, idOf) => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  const coin = sim.run((room) => room.spawn("coin", { value: 7 }));
  await sim.step(2);
  sim.run((room) => room.destroy(coin));
  await sim.hibernate();
  const { meta } = new Store(sim.object.sql);
  const [parked] = decodeConnections(meta.require(CONNECTIONS).bytes);
  const view = [...parked.view, { id: idOf(coin), baseline: 1, audience: 1 }];
  meta.write(CONNECTIONS, encodeConnections([{ ...parked, view }]));
  expect(await sim.call(ann, "earn")).toBe(1);
  expect([ann.stats.snapshots, ann.avatar.gold, ann.all("coin")]).toEqual([2, 1, []]);
});

test("EP6: a command is checked for its epoch, then its sequence, then its schema, then its references", async () => {
  const sim = coinRoom();
  const stranger = bareSocket(sim, "eve");
  const ann = await seatedSocket(sim, "ann");
  const dead = { type: "coin", id: 99, generation: 1 };
  stranger.send(ann.updateOf({ commands: [[1, "earn", {}, 0]] }));
  ann.update({ epoch: 2, commands: [[0, "take", { coin: dead, extra: 1 }, 0]] });
  ann.update({ commands: [[0, "take", { coin: dead, extra: 1 }, 0]] });
  ann.update({ commands: [[1, "take", { coin: dead, extra: 1 }, 0]] });
  ann.update({ commands: [[2, "take", { coin: dead }, 0]] });
  await sim.step(2);
  expect(stranger.closed).toBe("bad_message");
  expect(rejected(sim)).toMatchObject({ old_epoch: 1, duplicate: 1 });
  expect(ann.frames.at(-1).results.map(([, code]) => code)).toEqual(["invalid_value", "stale_entity"]);
});

test("a spawn that a client saw survives a crash, and the next has another key", async () => {
  const sim = coinRoom();
  const ann = await sim.join("ann");
  expect(await outcome(sim.script(ann, (room) => void room.spawn("coin", { value: 7 })))).toBe("ok");
  const first = ann.first("coin");
  await sim.crash();
  await sim.script(ann, (room) => void room.spawn("coin", { value: 8 }));
  expect(ann.all("coin").map(({ value }) => value)).toEqual([7, 8]);
  expect(first.alive).toBe(true);
  expect(ann.all("coin")[1].id).not.toBe(first.id);
});
