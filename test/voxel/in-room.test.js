import { defineGame, defineRoom, RoomError, t } from "edgeroom";
import { testRoom } from "edgeroom/testing";
import { createWorld } from "edgeroom/voxel";
import { expect, test } from "vitest";
import { seeded } from "../workerd/mutations.js";

const materials = {
  stone: { solid: true, opaque: true },
  wood: { solid: true },
  water: { fluid: true },
  lava: { fluid: true, hazard: true },
};
const game = defineGame({
  name: "quarry",
  entities: { door: { ...t.position() }, crate: { ...t.position() } },
  materials,
});
const person = { radius: 0.3, height: 1.8 };
const SMALL = { min: [-20, -4, -20], max: [19, 19, 19] };
const floor = (world) => world.fill([-20, -4, -20], [19, -1, 19], "stone");
const flatRoom = (limits) => testRoom(defineRoom(game, { limits, world: { bounds: SMALL, generate: floor } }));

/** A row of three cells, of a material that the game does not have. */
function beam(name, solid = true) {
  const material = { name, solid, fluid: false, hazard: false, opaque: false, color: "#123456" };
  const forEach = (visit) => {
    for (let x = 0; x < 3; x++) visit(x, 0, 0, material);
  };
  return { size: [3, 1, 1], count: 3, materials: [material], forEach };
}

function rolledBack(sim, handler) {
  const failing = (room) => {
    handler(room);
    throw new RoomError("changed_my_mind");
  };
  expect(() => sim.run(failing)).toThrow(expect.objectContaining({ code: "changed_my_mind" }));
}

/** What a world says of the cells where four chunks meet. */
function answersOf(world) {
  const answers = [];
  for (let x = -3; x < 5; x++) {
    for (let z = -2; z < 2; z++) {
      const { status, distance } = world.raycast([x + 0.5, 9, z + 0.5], [0, -1, 0], { maxDistance: 20 });
      answers.push(status, distance);
      for (let y = -1; y < 2; y++) answers.push(world.get(x, y, z)?.name, world.verdict(person, x, y, z));
    }
  }
  return [...answers, world.findPath(person, [-5, 0, 0], [6, 0, 0]).length].join();
}

function randomEdit(pick) {
  const at = [pick(6) - 3, pick(3) - 1, pick(4) - 2];
  const box = { min: at, max: [at[0] + pick(3), at[1] + pick(2), at[2]] };
  const name = ["air", ...Object.keys(materials)][pick(5)];
  const [kind, door, novel] = [pick(12), pick(3), pick(40)];
  if (kind === 0) return (world) => world.fill(box.min, box.max, name);
  if (kind === 1) return (world) => world.paste(beam(`new${novel}`, novel % 2 === 0), at);
  if (kind === 2) return (world, doors) => world.occupy(doors[door], [box, box, box], name);
  if (kind === 3) return (world, doors) => world.vacate(doors[door]);
  return (world) => world.set(...at, name);
}

test.each([
  [1, undefined],
  [2, { residentChunkBytes: 4096 }],
])("VX4 VX7 VX8 room, client and pins follow a lone world through rollbacks and crashes (%i)", async (seed, limits) => {
  const pick = seeded(seed);
  const sim = flatRoom(limits);
  const ann = await sim.join("ann");
  const doors = [0, 1, 2]
    .map(() => sim.run((room) => room.spawn("door")))
    .map(({ id, generation }) => ({ id, generation }));
  const lone = createWorld({ materials, bounds: SMALL });
  floor(lone);
  await sim.advance(1000);
  let pins = [];
  for (let round = 1; round <= 60; round++) {
    const edits = Array.from({ length: 1 + pick(8) }, () => randomEdit(pick));
    const reads = pick(2) === 0;
    const apply = ({ world }) => {
      for (const edit of edits) {
        edit(world, doors);
        if (reads) world.verdict(person, 0, 0, 0);
      }
    };
    if (pick(3) === 0) {
      rolledBack(sim, apply);
    } else {
      sim.run(apply);
      apply({ world: lone });
    }
    if (pick(2) === 0) continue;
    const expected = answersOf(lone);
    expect(sim.run(({ world }) => answersOf(world))).toBe(expected);
    await sim.step(2);
    expect(answersOf(ann.world)).toBe(expected);
    for (const [pin, then] of pins) expect(answersOf(pin)).toBe(then);
    if (pick(4) === 0) pins = [sim.run(({ world }) => world.pin()), ann.world.pin()].map((pin) => [pin, expected]);
    if (pick(6) > 0) continue;
    pins = [];
    await (pick(2) === 0 ? sim.crash() : sim.hibernate());
    await sim.advance(3000);
  }
});

test("VX8 a search that spans ticks keeps its world through edits and rollbacks", async () => {
  const sim = flatRoom();
  await sim.join("ann");
  const route = [person, [-18, 0, 0], [18, 0, 0]];
  const search = sim.run(({ world }) => world.startPath(...route));
  const wall = ({ world }) => world.fill([10, 0, -20], [10, 3, 19], "stone");
  sim.run(() => search.advance(3));
  await sim.step();
  expect(search.stale).toBe(false);
  rolledBack(sim, wall);
  sim.run(wall);
  while (!sim.run(() => search.advance(5))) await sim.step();
  expect([search.result.status, search.result.length, search.stale]).toEqual(["found", 36, true]);
  expect(sim.run(({ world }) => world.findPath(...route).status)).toBe("unreachable");
  expect(sim.object.loaded.room.world.readers.retainedBytes).toBe(0);
});

test("VX9 a world far larger than its memory keeps every edit, and a pin its moment", async () => {
  const residentChunkBytes = 32 * 1024;
  const generate = (chunk) => chunk.fill(chunk.min, [chunk.max[0], 3, chunk.max[2]], "stone");
  const bounds = { min: [0, 0, 0], max: [1023, 15, 127] };
  const sim = testRoom(defineRoom(game, { limits: { residentChunkBytes }, world: { bounds, generate } }));
  const row = (z) => Array.from({ length: 64 }, (_, cx) => [cx * 16, 8, z]);
  const names = (world, z) => [...new Set(row(z).map((cell) => world.get(...cell).name))];
  const resident = () => sim.object.loaded.room.world.residentBytes;
  sim.run(() => {});
  const pin = sim.run(({ world }) => world.pin());
  for (let z = 0; z < 128; z += 16) {
    sim.run(({ world }) => {
      for (const cell of row(z)) world.set(...cell, "wood");
    });
    rolledBack(sim, ({ world }) => world.fill([0, 8, 0], [1023, 8, 0], "lava"));
    await sim.step();
    expect(resident()).toBeLessThanOrEqual(residentChunkBytes);
  }
  for (let z = 0; z < 128; z += 16) expect(names(pin, z)).toEqual(["air"]);
  await sim.crash();
  for (let z = 0; z < 128; z += 16) expect(sim.run(({ world }) => names(world, z))).toEqual(["wood"]);
  expect(resident()).toBeLessThanOrEqual(residentChunkBytes);
});

test("a pasted material reaches clients, outlives a crash, and is taken back with its paste", async () => {
  const sim = flatRoom();
  const ann = await sim.join("ann");
  rolledBack(sim, ({ world }) => world.paste(beam("mist", false), [0, 0, 0]));
  sim.run(({ world }) => world.paste(beam("brick"), [0, 0, 0]));
  await sim.step();
  await sim.crash();
  const bob = await sim.join("bob");
  await sim.advance(3000);
  for (const world of [ann.world, bob.world, sim.run((room) => room.world)]) {
    expect(world.get(2, 0, 0)).toEqual(beam("brick").materials[0]);
    expect(world.materials.map(({ name }) => name)).not.toContain("mist");
  }
});

test("paste refuses what is not a whole model, so that none escapes a handler's limit", () => {
  const sim = flatRoom({ handlerCells: 2 });
  const pasting = (model) => () => sim.run(({ world }) => world.paste(model, [0, 0, 0]));
  expect(pasting(beam("brick"))).toThrow(expect.objectContaining({ code: "too_large" }));
  for (const part of ["size", "count", "materials", "forEach"]) {
    expect(pasting({ ...beam("brick"), [part]: undefined })).toThrow(
      expect.objectContaining({ code: "invalid_value" }),
    );
  }
});

test("VX1 a model's fractional cell lands where floor puts it, below zero too", () => {
  const world = createWorld({ materials, bounds: SMALL });
  world.paste({ ...beam("brick"), forEach: (visit) => visit(0.5, 0, 0, world.materials[1]) }, [-1, 0, 0]);
  expect([world.get(-1, 0, 0).name, world.get(0, 0, 0).name]).toEqual(["stone", "air"]);
});

test("VX4 a ray names the door that it hits, in the room and on a client, also after the bounds change", async () => {
  const sim = flatRoom();
  const ann = await sim.join("ann");
  sim.run((room) => room.world.occupy(room.spawn("door"), [{ min: [3, 0, 0], max: [3, 1, 0] }], "wood"));
  const hitsDoor = (room) => {
    const { entity } = room.world.raycast([0.5, 0.5, 0.5], [1, 0, 0], { maxDistance: 9 });
    expect(room.get(entity)).toBe(room.first("door"));
    expect(room.get({ ...entity, type: "crate" })).toBeUndefined();
  };
  await sim.advance(1000);
  sim.run(hitsDoor);
  hitsDoor(ann);
  const bounds = { min: [-8, -4, -8], max: [7, 7, 7] };
  await sim.redeploy(defineRoom(game, { world: { bounds, generate: floor } }));
  sim.run(hitsDoor);
  await sim.advance(3000);
  expect(ann.world.bounds).toEqual(bounds);
  hitsDoor(ann);
});
