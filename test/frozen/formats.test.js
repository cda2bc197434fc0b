// Every later version has to pass these, on the fixtures of every earlier one.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { signToken } from "edgeroom/auth";
import { join } from "edgeroom/client";
import { unpack } from "msgpackr";
import { describe, expect, onTestFinished, test } from "vitest";
import { SECRET, startWorker, until } from "../workerd/harness.js";
import { CUP, game, play } from "./game.js";
import { dumpTables, joinAsAnn, newRoom, playBack, roomFromTables, tap, toBytes } from "./recording.js";

const fixtures = new URL("../fixtures/", import.meta.url);
const read = (name, file) => readFileSync(new URL(`${name}/${file}`, fixtures));

async function serve() {
  const server = await startWorker({ entry: new URL("worker.js", import.meta.url) });
  onTestFinished(() => server.stop());
  return server;
}

async function joinServer(server, room) {
  const token = await signToken(SECRET, { playerId: "ann", expiresInS: 600 });
  const ann = await join(game, server.roomUrl(room), { token, args: { team: "red" } });
  onTestFinished(() => ann.leave());
  return ann;
}

/** What a room or a client holds after `play`. */
function expectPlayed(room, { hero = { x: 1, jumps: 1 }, lit = true } = {}) {
  const [cup, ...others] = room.all("relic");
  expect(others).toEqual([]);
  expect({ ...(cup.toJSON?.() ?? cup) }).toMatchObject({
    ...CUP,
    lit,
    team: "red",
    next: { type: "relic", id: 0, generation: 1 },
  });
  expect(room.all("hero")).toMatchObject([{ ...hero, gold: 10, ownerId: "ann", team: "red" }]);
  expect([-1, 0, 3].map((x) => room.world.get(x, 0, 0)?.name)).toEqual(["wood", "air", "wood"]);
  expect(room.world.get(-16, -1, 15)?.name).toBe("stone");
  expect(room.world.raycast([4.5, 0.5, 0.5], [0, 0, 1], { maxDistance: 9 })).toMatchObject({ entity: { id: cup.id } });
}

// FREEZE=NAME records this version's fixtures in a new folder.
test.runIf(process.env.FREEZE)("the fixtures are recorded", async () => {
  const folder = new URL(`${process.env.FREEZE}/`, fixtures);
  expect(existsSync(folder)).toBe(false);
  const sim = newRoom();
  const network = sim.network("ann");
  const sockets = tap(network);
  await play(sim, await sim.settle(joinAsAnn(network)));
  const crashed = dumpTables(sim);
  await sim.hibernate();

  const server = await serve();
  await server.admin("played", "/create", { settings: { prize: 10 } });
  const ann = await joinServer(server, "played");
  await ann.call("take", { relic: ann.all("relic").find(({ kind }) => kind === "ring") });
  for (const x of [-1, 3]) await ann.call("build", { x });
  const backup = await (await server.adminFetch("played", "/backup")).bytes();

  mkdirSync(folder, { recursive: true });
  const files = { "crashed-room.json": crashed, "parked-room.json": dumpTables(sim), "exchange.json": sockets[0] };
  for (const [name, value] of Object.entries(files)) writeFileSync(new URL(name, folder), `${JSON.stringify(value)}\n`);
  writeFileSync(new URL("room.backup", folder), backup);
});

describe.each(existsSync(fixtures) ? readdirSync(fixtures) : [])("the fixtures of %s", (name) => {
  const { protocol = "edgeroom.1", toRoom, toClient } = JSON.parse(read(name, "exchange.json"));

  test.each(["parked-room.json", "crashed-room.json"])("ST5: %s opens whole", async (file) => {
    const sim = roomFromTables(JSON.parse(read(name, file)));
    sim.run((room) => {
      expectPlayed(room);
      expect([room.epoch, room.settings, room.first("relic").secret]).toEqual([3, { prize: 10 }, 77]);
      expect(room.spawn("hero").id, "the ring's tombstone still stands").toBe(3);
    });
    const ann = await sim.join("ann");
    const events = [];
    ann.onEvent("taken", (event) => events.push(event));
    expect([ann.avatar.gold, events]).toEqual([10, [{ label: "ring" }]]);
    await sim.advance(600_000);
    expect(ann.first("relic").lit).toBe(false);
  });

  test("the backup restores whole", async () => {
    const server = await serve();
    await server.admin("restored", "/restore", read(name, "room.backup"));
    const ann = await joinServer(server, "restored");
    await until(() => ann.world.get(-16, -1, 15) && ann.world.get(-1, 0, 0));
    // The backup was made on a real clock, so its timer that dims the cup may be overdue or not.
    expectPlayed(ann, { hero: {}, lit: expect.any(Boolean) });
  });

  test("a room understands the recorded client, and answers as that client expects", async () => {
    const sim = newRoom();
    const frames = [];
    const ignore = () => {};
    const events = { open: ignore, close: ignore, message: (bytes) => frames.push(unpack(bytes)) };
    const link = sim.network("ann").connect([protocol], events);
    for (const [atMs, text] of toRoom) {
      const waitMs = atMs - sim.elapsedMs;
      await sim.advance(waitMs);
      if (waitMs > 5000) await sim.hibernate();
      link.send(toBytes(text));
    }
    await sim.step(2);
    sim.run((room) => expectPlayed(room));
    // A later version may add keys to the maps.
    expect(frames).toMatchObject(toClient.map(([, text]) => unpack(toBytes(text))));
  });

  test("a client understands the recorded room", async () => {
    const sim = newRoom();
    const network = sim.network("ann");
    playBack(network, [{ atMs: 0, protocol, toClient }]);
    const ann = await sim.settle(joinAsAnn(network));
    expect(await play(sim, ann)).toEqual([10, "no"]);
    expectPlayed(ann);
    expect(ann.stats).toMatchObject({ snapshots: 1, rejected: {}, corrections: 0 });
    expect(ann.epoch).toBe(2);
  });
});
