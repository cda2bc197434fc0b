import { createWorld, walk } from "edgeroom/voxel";
import * as fc from "fast-check";
import { Block } from "../../src/voxel/block.ts";
import { defineMaterials, FLUID } from "../../src/voxel/materials.ts";
import { VoxelWorld } from "../../src/voxel/world.ts";

export const materials = {
  stone: { solid: true, opaque: true },
  glass: { solid: true },
  smoke: { opaque: true },
  water: { fluid: true },
  lava: { fluid: true, hazard: true },
  wood: { solid: true, opaque: true },
};

export const walker = { radius: 0.3, height: 1.8 };
export const swimmer = { ...walker, swim: true };
export const flyer = { radius: 0.5, height: 1, fly: true };
export const door = { id: 7, generation: 1 };
export const DT = 0.05;

export const box = (min, max = min) => ({ min, max });
export const coded = (code) => ({ asymmetricMatch: (error) => error?.code === code });
export const bodyAt = (x, y, z) => ({ x, y, z, vx: 0, vy: 0, vz: 0, grounded: false });

/** A world with a stone floor whose top is y = 0. */
export function meadow(reach = 24) {
  const world = createWorld({ materials, bounds: box([-reach, -16, -reach], [reach, 31, reach]) });
  world.fill([-reach, -8, -reach], [reach, -1, reach], "stone");
  return world;
}

/** A world on a source of the test's own, as a room and a client have. */
export function sourced(source, { reach = 64, residentBytes } = {}) {
  const bounds = box([-reach, -32, -reach], [reach - 1, 31, reach - 1]);
  return new VoxelWorld({ materials: defineMaterials(materials), bounds, source, residentBytes });
}

/** Stone below y = 0, and `state` from x = 16 on. */
export function frontier(state) {
  return sourced({ load: (cx, cy) => (cx >= 1 ? state : Block.uniform(cy < 0 ? 1 : 0)) });
}

export function steps(world, agent, body, input, count) {
  for (let i = 0; i < count; i++) walk(world, agent, body, input, DT);
  return body;
}

export function covered({ x, y, z }, { radius, height }) {
  const min = [x - radius, y, z - radius].map((value) => Math.floor(value + 1e-6));
  return cellsOf(
    box(
      min,
      [x + radius, y + height, z + radius].map((value) => Math.floor(value - 1e-6)),
    ),
  );
}

const isWet = (world, agent, body) => agent.swim && covered(body, agent).some((cell) => world.flagsAt(...cell) & FLUID);

/** Steers a body from cell to cell with `walk`, jumping only to swim upwards, and gives whether it reached the last. */
export function follow(world, agent, body, cells) {
  return cells.every(([x, y, z]) => {
    for (let i = 0; i < 200; i++) {
      const dx = x + 0.5 - body.x;
      const dz = z + 0.5 - body.z;
      if (Math.hypot(dx, dz) < 0.01 && Math.floor(body.y) === y) return true;
      walk(world, agent, body, { dx: dx * 4, dz: dz * 4, jump: body.y < y && isWet(world, agent, body) }, DT);
    }
    return false;
  });
}

/** The plain model that worlds are held against: a map of cells, and a list of overlays. */
export class PlainWorld {
  cells = new Map();
  overlays = new Map();

  constructor(bounds) {
    this.bounds = bounds;
  }

  fill(min, max, name) {
    for (const cell of cellsOf({ min, max })) this.cells.set(`${cell}`, name);
  }

  set(x, y, z, name) {
    this.cells.set(`${[x, y, z]}`, name);
  }

  occupy(entity, boxes, name) {
    this.overlays.set(`${entity.id} ${entity.generation}`, { boxes, name });
  }

  vacate(entity) {
    this.overlays.delete(`${entity.id} ${entity.generation}`);
  }

  nameAt(cell) {
    return this.cells.get(`${cell}`) ?? "air";
  }

  hasStatic(predicate, cell) {
    return materials[this.nameAt(cell)]?.[predicate] === true;
  }

  has(predicate, cell) {
    if (this.hasStatic(predicate, cell)) return true;
    for (const { boxes, name } of this.overlays.values()) {
      if (materials[name]?.[predicate] && boxes.some((one) => inside(one, cell))) return true;
    }
    return false;
  }

  blocks(cell) {
    return !inside(this.bounds, cell) || this.has("solid", cell);
  }
}

export const inside = ({ min, max }, cell) => cell.every((value, axis) => value >= min[axis] && value <= max[axis]);

export function cellsOf({ min, max }) {
  const cells = [];
  for (let y = min[1]; y <= max[1]; y++) {
    for (let z = min[2]; z <= max[2]; z++) for (let x = min[0]; x <= max[0]; x++) cells.push([x, y, z]);
  }
  return cells;
}

export const cellIn = ({ min, max }) =>
  fc.tuple(...min.map((low, axis) => fc.noBias(fc.integer({ min: low, max: max[axis] }))));

/** Random edits inside the bounds, each a method's name and its arguments. */
export function editIn(bounds, largest = 5) {
  const name = fc.constantFrom("air", "stone", ...Object.keys(materials));
  const region = fc.tuple(cellIn(bounds), cellIn(box([0, 0, 0], [largest, largest, largest]))).map(([min, size]) =>
    box(
      min,
      min.map((low, axis) => Math.min(low + size[axis], bounds.max[axis])),
    ),
  );
  const entity = fc.record({ id: fc.nat(3), generation: fc.nat(1) });
  return fc.oneof(
    fc.tuple(cellIn(bounds), name).map(([cell, material]) => ["set", ...cell, material]),
    fc.tuple(region, name).map(([{ min, max }, material]) => ["fill", min, max, material]),
    fc.tuple(fc.constant("occupy"), entity, fc.array(region, { maxLength: 4 }), name),
    fc.tuple(fc.constant("vacate"), entity),
  );
}

export const editsIn = (bounds, count, largest) =>
  fc.array(editIn(bounds, largest), { minLength: count, maxLength: count });

/** A world and its model, after the same edits. */
export function twins(bounds, edits = []) {
  const world = createWorld({ materials, bounds });
  const plain = new PlainWorld(bounds);
  let fills = 0;
  const apply = ([method, ...args]) => {
    // Every other fill goes a cell at a time, since runs of `set` have a path of their own.
    if (method === "fill" && fills++ % 2)
      for (const cell of cellsOf(box(args[0], args[1]))) world.set(...cell, args[2]);
    else world[method](...args);
    plain[method](...args);
  };
  edits.forEach(apply);
  return { world, plain, apply };
}

export const holdsFor = (numRuns, ...parts) =>
  fc.assert(fc.property(...parts), { seed: 20_260_104, numRuns, endOnFailure: true });
