import { createWorld } from "edgeroom/voxel";
import { expect, test } from "vitest";
import { HERO, materials } from "../../src/sandbox/game.ts";
import { lookOf } from "../../src/sandbox/page/looks.ts";
import { meshChunk } from "../../src/sandbox/page/mesher.ts";
import { COINS, LAKE, LAVA, SPAWN_POINT } from "../../src/sandbox/village.ts";
import { openSandbox } from "./play.js";

test.each([1, 2, 3])("the village stands clear whatever the hills, and the plain is bare (seed %i)", async (seed) => {
  const { sim, materialAt } = await openSandbox(seed);
  expect(materialAt(LAKE.x, -1, LAKE.z)).toBe("water");
  expect(materialAt(LAVA.x, -1, LAVA.z)).toBe("lava");
  for (const [x, y, z] of COINS) expect(["air", "water"]).toContain(materialAt(...[x, y, z].map(Math.floor)));
  sim.run(({ world }) => {
    expect(world.findPath(HERO, [SPAWN_POINT.x, 3, SPAWN_POINT.z], [-30, 0, -26]).status).toBe("found");
    for (let cx = 0; cx < 8; cx++) {
      for (const [cy, cz] of [0, 1, 2].flatMap((cy) => [0, cx].map((cz) => [cy, cz]))) {
        expect(world.chunk(cx, cy, cz).some(Boolean) || world.chunk(cz, cy, cx).some(Boolean)).toBe(false);
      }
    }
  });
});

function mesh(build) {
  const world = createWorld({ materials, bounds: { min: [-16, -16, -16], max: [31, 31, 31] } });
  build(world);
  const layers = meshChunk([0, 0, 0], (...at) => world.chunk(...at), world.materials.map(lookOf));
  return Object.fromEntries([...layers].map(([layer, quads]) => [layer, quads.toGeometry()]));
}

const quadCounts = (layers) => Object.entries(layers).map(([layer, { index }]) => [layer, index.count / 6]);

test("the mesher merges equal faces, and draws none against the next chunk's blocks", () => {
  expect(quadCounts(mesh((world) => world.fill([2, 2, 2], [9, 5, 7], "brick")))).toEqual([["solid", 6]]);
  expect(quadCounts(mesh((world) => world.fill([-16, -16, -16], [31, 3, 31], "brick")))).toEqual([["solid", 1]]);
});

test("the mesher darkens the floor only at the foot of a block, also one in the next chunk", () => {
  const { position, color } = mesh((world) => {
    world.fill([-16, 0, -16], [31, 0, 31], "brick");
    world.set(16, 1, 4, "brick");
  }).solid.attributes;
  const vertices = Array.from({ length: color.count }, (_, index) => index);
  const dark = vertices.filter((index) => color.getW(index) < 1);
  expect(new Set(dark.map((index) => `${position.getX(index)},${position.getZ(index)}`))).toEqual(
    new Set(["16,4", "16,5"]),
  );
});

test("the mesher draws every kind of imported material", () => {
  const kinds = { wall: { solid: true, opaque: true }, red_glass: { solid: true }, oil: { fluid: true }, torch: {} };
  const imported = Object.entries(kinds).map(([name, flags]) => {
    return { name, solid: false, fluid: false, hazard: false, opaque: false, color: "#123456", ...flags };
  });
  const forEach = (visit) => {
    for (const [index, material] of imported.entries()) visit(2 * index, 0, 0, material);
  };
  const layers = mesh((world) => world.paste({ size: [7, 1, 1], count: 4, materials: imported, forEach }, [1, 1, 1]));
  expect(Object.fromEntries(quadCounts(layers))).toEqual({ solid: 11, glass: 6, water: 6 });
});
