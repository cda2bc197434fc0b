import { defineGame, defineMove, defineRoom, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { walk } from "edgeroom/voxel";
import { expect, test } from "vitest";
import { act, chestRoom, tap, world } from "./chest-room.js";

const box = (x, y, z) => [{ min: [x, y, z], max: [x, y, z] }];
const chunkBytes = (frames) => frames.reduce((sum, { chunks }) => sum + (chunks?.length ?? 0), 0);

async function standing(options) {
  const sim = chestRoom({ world, ...options });
  const ann = await sim.join("ann");
  await sim.step(10);
  return { sim, ann };
}

/** Where a ray along x first meets something solid, and whose it is. */
function firstHit(client) {
  const { cell, entity } = client.world.raycast([0.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 15 });
  return cell && [cell[0], entity?.id];
}

test("VX10: chunks come nearest first, and are unloaded once left behind", async () => {
  const { sim, ann } = await standing({ bytesPerSecond: 1000 });
  await sim.advance(5000);
  const distances = [];
  const off = ann.on("chunk", ([cx, cy, cz]) => cx > 6 && distances.push(Math.hypot(cx - 12, cy, cz)));
  await act(sim, (room) => room.teleport(room.player("ann").avatar, [200, 0, 0]));
  await sim.advance(5000);
  off();
  const squares = distances.map((distance) => Math.round(distance ** 2));
  expect(squares.length).toBeGreaterThan(50);
  expect(squares).toEqual(squares.toSorted((a, b) => a - b));
  expect([ann.world.chunkState(0, -1, 0), ann.world.get(200, -1, 0).name]).toEqual(["loading", "stone"]);
});

/** Fills a chunk with cells that take hundreds of bytes to send. */
function speckle(room) {
  for (let i = 0; i < 4096; i++) if (room.random() < 0.5) room.world.set(i & 15, i >> 8, (i >> 4) & 15, "stone");
}

test("VX10: an edit comes as a small patch, and as the whole chunk to a client that is behind", async () => {
  const { sim, ann } = await standing({ onCreate: speckle });
  const frames = tap(sim, ann);
  await act(sim, (room) => room.world.set(1, 1, 1, "wood"));
  expect(ann.world.get(1, 1, 1).name).toBe("wood");
  expect(chunkBytes(frames)).toBeLessThan(32);
  sim.link(ann).stall();
  await sim.advance(2500);
  for (const x of [2, 3]) await act(sim, (room) => room.world.set(x, 1, 1, "glass"));
  sim.link(ann).restore();
  await sim.step(8);
  expect(chunkBytes(frames)).toBeGreaterThan(512);
  expect([1, 2, 3].map((x) => ann.world.get(x, 1, 1).name)).toEqual(["wood", "glass", "glass"]);
});

test.each(["a cut", "a crash"])("VX10: after %s only the chunk that changed is sent again", async (how) => {
  const { sim, ann } = await standing();
  await sim.advance(6000);
  const changed = [];
  ann.on("chunk", (at) => changed.push(at));
  await sim.step();
  changed.length = 0;
  sim.link(ann).cut();
  if (how === "a crash") await sim.crash();
  await act(sim, (room) => room.world.set(-1, 0, 16, "wood"));
  sim.link(ann).restore();
  await sim.advance(3000);
  expect([ann.stats.snapshots, changed, ann.world.get(-1, 0, 16).name]).toEqual([2, [[-1, 0, 1]], "wood"]);
});

test("VX4: each overlay comes and goes with its entity, survives a crash, and sends no chunk", async () => {
  const { sim, ann } = await standing({ onCreate: (room) => room.world.set(9, 0, 0, "stone") });
  const frames = tap(sim, ann);
  const [door, crate] = await act(sim, (room) => {
    const both = [room.spawn("chest"), room.spawn("chest")];
    room.world.occupy(both[0], [...box(3, 0, 0), ...box(5, 0, 0), ...box(9, 0, 0)], "wood");
    room.world.occupy(both[1], box(5, 0, 0), "wood");
    return both;
  });
  expect([firstHit(ann), ann.world.get(3, 0, 0).name]).toEqual([[3, door.id], "air"]);
  await act(sim, (room) => room.world.vacate(door));
  expect([firstHit(ann), chunkBytes(frames)]).toEqual([[5, crate.id], 0]);
  await sim.crash();
  await sim.advance(2000);
  await act(sim, (room) => room.world.vacate({ id: crate.id, generation: crate.generation - 1 }));
  expect(firstHit(ann)).toEqual([5, crate.id]);
  await act(sim, (room) => room.destroy(room.get(crate)));
  expect(firstHit(ann)).toEqual([9, undefined]);
  expect(sim.run(firstHit)).toEqual([9, undefined]);
});

test("VX4, DS1: an overlay counts towards its entity's reach, and is hidden with it", async () => {
  const { sim, ann } = await standing();
  const ghost = await act(sim, (room) => room.spawn("ghost", { x: 200 }));
  await act(sim, (room) => room.world.occupy(ghost, box(4, 0, 0), "wood"));
  expect([firstHit(ann), firstHit(await sim.join("bob"))]).toEqual([
    [4, ghost.id],
    [4, ghost.id],
  ]);
  await act(sim, () => Object.assign(ghost, { shownTo: "red" }));
  expect([firstHit(ann), sim.run(firstHit)]).toEqual([undefined, [4, ghost.id]]);
});

test.each(["crash", "hibernate"])("blocks at chunk borders are where they were put after a %s", async (stop) => {
  const sim = chestRoom({ world: { ...world, generate: undefined } });
  const cells = [-17, -16, -1, 0, 15, 16].flatMap((at) => [
    [at, 3, 3],
    [3, at, 3],
    [3, 3, at],
  ]);
  const names = cells.map((_, i) => ["stone", "wood", "glass"][(i + Math.floor(i / 3)) % 3]);
  await act(sim, (room) => cells.map((cell, i) => room.world.set(...cell, names[i])));
  await sim[stop]();
  const ann = await sim.join("ann");
  await sim.step(10);
  const read = ({ world }) => [...cells, [-0.5, 3, 3], [-0, 3, 3]].map((cell) => world.get(...cell).name);
  for (const found of [sim.run(read), read(ann)]) expect(found).toEqual([...names, names[6], names[9]]);
});

test("VX4: an overlay stops others, and not its own entity, in the room and in prediction", async () => {
  const materials = { stone: { solid: true } };
  const game = defineGame({
    name: "shell",
    entities: { hero: t.body() },
    avatar: "hero",
    input: { dx: t.fixed() },
    materials,
  });
  const move = defineMove(game, (hero, { dx }, { world, dt }) => {
    walk(world, { radius: 0.4, height: 1 }, hero, { dx, dz: 0, jump: false }, dt);
  });
  const onJoin = (room, player) => {
    player.avatar = room.spawn("hero", { x: 0.5, z: 0.5 }, { owner: player });
    if (player.id === "ann") room.world.occupy(player.avatar, [{ min: [2, 0, 0], max: [2, 3, 0] }], "stone");
  };
  const sim = testRoom(defineRoom(game, { world, move, onJoin }));
  const clients = [await sim.join("ann", { move }), await sim.join("bob", { move })];
  await sim.step(20);
  for (const client of clients) client.setInput({ dx: 1 });
  await sim.step(30);
  const [ann, bob] = clients;
  expect(ann.avatar.x).toBeGreaterThan(4);
  expect(bob.avatar.x).toBeCloseTo(1.6, 1);
  expect(clients.map(({ stats }) => stats.corrections)).toEqual([0, 0]);
});
