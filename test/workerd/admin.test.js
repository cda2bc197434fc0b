import { expect, test } from "vitest";
import { encodeChunkBatch, transferIndex } from "../../src/protocol/chunk-transfer.ts";
import { exportCells, readAll, useArena } from "./arena-server.js";
import { until } from "./harness.js";
import { FUZZ_RUNS, mutate, seeded } from "./mutations.js";

const arena = useArena();
const admin = (...request) => arena.server.admin(...request);
const material = (name, color = "#112233") => ({ name, solid: true, fluid: false, hazard: true, opaque: false, color });

/** A batch of `[x, y, z, name]` cells. */
function batchOf(cells) {
  const names = [...new Set(cells.map((cell) => cell[3]))];
  const chunks = new Map();
  for (const [x, y, z, name] of cells) {
    const at = [x >> 4, y >> 4, z >> 4];
    if (!chunks.has(`${at}`)) chunks.set(`${at}`, { at, cells: new Uint16Array(4096) });
    chunks.get(`${at}`).cells[transferIndex(x, y, z)] = names.indexOf(name) + 1;
  }
  return encodeChunkBatch({ materials: names.map((name) => material(name)), chunks: [...chunks.values()] });
}

test("HB4 no admin route but create and restore makes a room", async () => {
  const reads = ["", "/players", "/entities", "/tombstones", "/map", "/terrain", "/chunks", "/backup"].map((path) => [
    path,
  ]);
  const writes = [
    ["/kick", { playerId: "a" }],
    ["/close", {}],
    ["/actions/sweep", {}],
    ["/chunks", batchOf([])],
  ];
  for (const request of [...reads, ...writes]) {
    await expect(admin("absent", ...request)).rejects.toMatchObject({ code: "not_found", status: 404 });
  }
  expect(await arena.server.sql("absent", "SELECT name FROM sqlite_master WHERE name LIKE 'room%'")).toEqual([]);
  expect((await arena.server.adminFetch("absent", "/create", "")).status).toBe(201);
  expect(await admin("absent", "/create", {})).toEqual({ created: false });
});

test("the status counts what the room holds and has done", async () => {
  const ann = await arena.join("status");
  await admin("status", "/actions/drop", { x: 1, count: 3 });
  await admin("status", "/actions/sweep", "");
  await admin("status", "/actions/drop", { x: 2 });
  await ann.call("withdraw");
  const status = await admin("status");
  expect(status).toMatchObject({
    name: "status",
    game: "arena",
    epoch: ann.epoch,
    players: 1,
    connected: 1,
    entities: 3,
    types: { hero: 1, coin: 1, bank: 1 },
    tombstones: 3,
    bounds: { min: [-128, -16, -128], max: [127, 31, 120] },
    rejected: {},
  });
  for (const count of ["tick", "chunks", "rowsWritten", "bytesSent", "messagesReceived"]) {
    expect(status[count], count).toBeGreaterThan(0);
  }
  const tombstones = await readAll(arena.server, "status", "tombstones", "limit=2");
  expect(new Set(tombstones.map(({ id }) => id)).size).toBe(3);
  expect(tombstones[0]).toMatchObject({ epoch: ann.epoch, version: expect.any(Number) });
});

test("entities come in pages with every field, or as one player is sent them", async () => {
  const [ann, bob] = [await arena.join("views", { name: "Ann" }), await arena.join("views", { name: "Bob" })];
  await bob.call("withdraw");
  await admin("views", "/actions/drop", { x: 5, count: 4 });
  await admin("views", "/actions/drop", { x: 60, count: 3 });
  const entities = (query) => readAll(arena.server, "views", "entities", `limit=3&${query}`);
  expect(await entities("")).toHaveLength(10);
  expect((await entities("type=coin"))[0].fields).toEqual({ x: 5, y: 0, z: 0, value: 0, mark: [1, 2] });
  const bobs = (list) => list.find((entity) => entity.ownerId === bob.playerId).fields;
  expect(bobs(await entities("type=hero"))).toMatchObject({ name: "Bob", gold: 1, suspicion: 7 });

  await until(() => ann.all("coin").length === 4);
  const player = `player=${encodeURIComponent(ann.playerId)}`;
  const seen = await entities(player);
  const held = ["hero", "coin", "bank"].flatMap((type) => ann.all(type));
  expect(seen.map(({ id }) => id).sort()).toEqual(held.map(({ id }) => id).sort());
  expect(Object.keys(bobs(seen))).toEqual(["x", "y", "z", "name", "role"]);
  expect(seen.find(({ id }) => id === ann.avatar.id).fields.gold).toBe(0);
  const map = await admin("views", `/map?x=-64&z=-64&span=128&${player}`);
  expect(map.view).toEqual({ x: 0, z: 0, radius: 24 });
  expect(map.markers.filter(({ seen }) => !seen).map(({ x }) => x)).toEqual([60, 60, 60]);
  expect(map.markers.flatMap(({ player }) => player ?? [])).toEqual(["Ann", "Bob"]);
  expect((await admin("views", "/players")).players[0]).toMatchObject({
    id: ann.playerId,
    name: "Ann",
    connected: true,
    sees: 7,
  });
});

test("kick and close reach the players with their reasons", async () => {
  const [ann, bob] = [await arena.join("orders"), await arena.join("orders")];
  const ends = [ann, bob].map(
    (client) => new Promise((resolve) => client.on("status", (_status, error) => error && resolve(error))),
  );
  await expect(admin("orders", "/kick", { playerId: "nobody" })).rejects.toMatchObject({ code: "not_found" });
  expect(await admin("orders", "/kick", { playerId: ann.playerId, reason: "Be nice." })).toEqual({ kicked: true });
  expect(await ends[0]).toMatchObject({ code: "kicked", message: "Be nice." });
  expect(await admin("orders", "/close", { reason: "Bedtime." })).toEqual({ closed: true });
  expect(await ends[1]).toMatchObject({ code: "room_closed", message: "Bedtime." });
  await until(async () => (await arena.server.adminFetch("orders")).status === 404);
});

test.each([
  ["/actions/refuse", {}, "not_today"],
  ["/actions/drop", { x: 0.5 }, "invalid_value"],
  ["/actions/drop", "[1]", "invalid_value"],
  ["/actions/drop", " ".repeat(1024 * 1024 + 1), "too_large"],
  ["/kick", {}, "invalid_value"],
  ["/close", { reason: 1 }, "invalid_value"],
  ["/create", { tags: { a: [] } }, "invalid_value"],
  ["/entities?type=dragon", undefined, "invalid_value"],
  ["/entities?limit=1001", undefined, "invalid_value"],
  ["/entities?player=nobody", undefined, "not_found"],
  ["/terrain?span=513", undefined, "invalid_value"],
  ["/chunks?min=0,0,0", undefined, "invalid_value"],
  ["/chunks?min=5,0,0&max=0,0,0", undefined, "invalid_value"],
  ["/chunks?min=500,0,0&max=600,0,0", undefined, "out_of_bounds"],
  ["/chunks", "not chunks", "bad_chunks"],
  ["/close", undefined, "not_found"],
])("a bad request to %s is refused by name (%#)", async (path, body, code) => {
  await admin("bad", "/create", {});
  await expect(admin("bad", path, body)).rejects.toMatchObject({ code });
});

test("an import reaches a player, leaves other cells alone, can be repeated, and survives a kill", async () => {
  const { server } = arena;
  const ann = await arena.join("import");
  const cells = [
    [-1, 0, -1, "brick"],
    [0, 0, 0, "stone"],
    [3, -1, 3, "air"],
    [127, 31, 120, "brick"],
  ];
  expect(await admin("import", "/chunks", batchOf(cells))).toEqual({ chunks: 4, cells: 4 });
  await until(() => ann.world.get(-1, 0, -1)?.name === "brick" && ann.world.get(3, -1, 3)?.name === "air");
  expect(ann.world.get(-1, 0, -1)).toEqual(material("brick"));
  expect(ann.world.get(0, 0, 0).color).toBe("#8a8a8a");
  await ann.leave();
  await admin("import", "/chunks", batchOf(cells));
  await server.kill();
  await server.restart();
  const small = await exportCells(server, "import", "min=2,-1,3&max=4,0,3");
  expect([...small.cells]).toEqual([
    ["2,-1,3", "stone"],
    ["4,-1,3", "stone"],
  ]);
  const aboveGround = ({ cells }) => [...cells].filter(([at]) => at.split(",")[1] >= 0).sort();
  const expected = [
    ["-1,0,-1", "brick"],
    ["0,0,0", "stone"],
    ["127,31,120", "brick"],
  ];
  expect(aboveGround(await exportCells(server, "import"))).toEqual(expected);
  for (const box of ["min=-999,-999,-999&max=999,999,999", ""]) {
    const whole = await exportCells(server, "import", box);
    expect([whole.cells.size, whole.pages > 1, aboveGround(whole)]).toEqual([256 * 249 - 1 + 3, true, expected]);
  }
});

test("a batch with one cell outside the world, or one chunk too many, changes nothing", async () => {
  await admin("refused", "/create", {});
  const outside = batchOf([
    [0, 0, 0, "brick"],
    [0, 0, 121, "brick"],
  ]);
  await expect(admin("refused", "/chunks", outside)).rejects.toMatchObject({ code: "out_of_bounds" });
  const spread = Array.from({ length: 257 }, (_, i) => [
    (i % 16) * 16 - 128,
    (i >> 8) * 16,
    ((i >> 4) % 16) * 16 - 128,
    "brick",
  ]);
  await expect(admin("refused", "/chunks", batchOf(spread))).rejects.toMatchObject({ code: "too_large", status: 413 });
  expect([...(await exportCells(arena.server, "refused")).cells.values()]).not.toContain("brick");
  expect(await admin("refused", "/chunks", batchOf(spread.slice(0, 256)))).toEqual({ chunks: 256, cells: 256 });
});

test("the terrain shows each column's highest cell, and generates nothing", async () => {
  await admin("terrain", "/create", {});
  await admin(
    "terrain",
    "/chunks",
    batchOf([
      [-2, 20, -1, "roof"],
      [-2, 3, -1, "gold"],
      [-1, -5, -2, "gold"],
    ]),
  );
  const { chunks } = await admin("terrain");
  const { colors, heights } = await admin("terrain", "/terrain?x=-2&z=-2&span=3");
  expect(colors).toEqual(["#8a8a8a", "#8a8a8a", null, "#112233", "#8a8a8a", null, null, null, null]);
  expect(heights.slice(0, 5)).toEqual([-1, -1, 0, 20, -1]);
  const wide = await admin("terrain", "/terrain?x=-256&z=-256&span=512");
  expect([wide.samples, wide.colors.filter(Boolean).length]).toEqual([128, 16]);
  expect((await admin("terrain")).chunks).toBe(chunks);
});

test("mutated batches are imported or refused by name", { timeout: 120_000 + FUZZ_RUNS * 100 }, async () => {
  await admin("fuzz", "/create", {});
  const original = batchOf(
    Array.from({ length: 40 }, (_, i) => [i * 3 - 50, i % 7, i - 20, ["brick", "air", "gold"][i % 3]]),
  );
  const outcomes = new Set();
  for (let seed = 0; seed < FUZZ_RUNS; seed++) {
    const outcome = await admin("fuzz", "/chunks", mutate(original, seeded(seed))).then(
      () => "imported",
      (error) => error.code,
    );
    expect(["imported", "bad_chunks", "too_large", "out_of_bounds"], `seed ${seed}`).toContain(outcome);
    outcomes.add(outcome);
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(["imported", "bad_chunks"]));
});
