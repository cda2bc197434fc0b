import { LIMITS } from "../base/limits.ts";
import type { Material, Model } from "../voxel/types.ts";
import { CellGrid } from "./cell-grid.ts";
import { corrupt, empty, type FileBytes, fileBytes, tooLarge } from "./file.ts";
import { IDENTITY, readVoxChunks, type Transform, type VoxFile, type VoxShape } from "./vox-chunks.ts";

interface Instance {
  readonly shape: VoxShape;
  readonly transform: Transform;
}

function compose(outer: Transform, inner: Transform): Transform {
  return {
    axis: outer.axis.map((from) => inner.axis[from]),
    sign: outer.axis.map((from, i) => outer.sign[i] * inner.sign[from]),
    offset: outer.axis.map((from, i) => outer.sign[i] * inner.offset[from] + outer.offset[i]),
  };
}

/** The visible instances at frame 0, in scene order. Nodes may be shared, so the walk is counted, not the file. */
function instancesOf(file: VoxFile): Instance[] {
  // Without a scene graph, further models are the frames of an animation.
  if (file.nodes.size === 0) return file.shapes.slice(0, 1).map((shape) => ({ shape, transform: IDENTITY }));
  const instances: Instance[] = [];
  const above = new Set<number>();
  let visits = 0;
  const visit = (id: number, outer: Transform): void => {
    const node = file.nodes.get(id);
    if (!node) throw corrupt(`its scene graph refers to node ${id}, which is missing`);
    if (above.has(id)) throw corrupt(`its scene graph has a cycle through node ${id}`);
    if (above.size >= LIMITS.importDepth) throw tooLarge(`its scene graph is over ${LIMITS.importDepth} nodes deep`);
    if (++visits > LIMITS.importNodes) throw tooLarge(`its scene graph unfolds to over ${LIMITS.importNodes} nodes`);
    if (node.hidden || (node.layer !== undefined && file.hiddenLayers.has(node.layer))) return;
    const transform = node.transform ? compose(outer, node.transform) : outer;
    if (node.shape !== undefined) {
      const shape = file.shapes[node.shape];
      if (!shape) throw corrupt(`its scene graph refers to model ${node.shape}, which is missing`);
      instances.push({ shape, transform });
    }
    above.add(id);
    for (const child of node.children) visit(child, transform);
    above.delete(id);
  };
  visit(0, IDENTITY);
  return instances;
}

function place(grid: CellGrid, { shape: { size, voxels }, transform: { axis, sign, offset } }: Instance): void {
  // It is a voxel's centre that turns about the model's, so a flipped axis lands one cell lower.
  const [ox, oy, oz] = axis.map((from, i) => Math.floor(sign[i] * (0.5 - (size[from] >> 1)) + offset[i]));
  const [ax, ay, az] = axis;
  const [sx, sy, sz] = sign;
  for (let at = 0; at < voxels.length; at += 4) {
    if (voxels[at + 3] === 0) continue;
    grid.set(ox + sx * voxels[at + ax], oz + sz * voxels[at + az], -oy - sy * voxels[at + ay], voxels[at + 3]);
  }
}

/** The material of each colour index in use. A world merges materials by name, so the name says all there is to one. */
function materialsOf(file: VoxFile, grid: CellGrid): Material[] {
  const byName = new Map<string, Material>();
  const byIndex: Material[] = [];
  grid.visit((_x, _y, _z, index) => {
    if (byIndex[index]) return;
    const hex = file.palette[index].toString(16).padStart(6, "0");
    const opaque = !file.glass.has(index);
    const name = opaque ? `vox_${hex}` : `vox_${hex}_glass`;
    byIndex[index] =
      byName.get(name) ?? Object.freeze({ name, solid: true, fluid: false, hazard: false, opaque, color: `#${hex}` });
    byName.set(name, byIndex[index]);
  });
  return byIndex;
}

/** Reads the visible scene of a MagicaVoxel file at frame 0, Y up, with its occupied box at the origin. */
export async function readVox(bytes: FileBytes): Promise<Model> {
  const file = readVoxChunks(fileBytes(bytes));
  const instances = instancesOf(file);
  const placed = instances.reduce((sum, { shape }) => sum + shape.voxels.length / 4, 0);
  if (placed > LIMITS.importCells) throw tooLarge(`its scene places ${placed} voxels, over ${LIMITS.importCells}`);
  // Where instances overlap, the later one wins before version 200 and the earlier one from then on.
  if (file.version >= 200) instances.reverse();
  const grid = new CellGrid();
  for (const instance of instances) place(grid, instance);
  if (grid.count === 0) {
    const hidden = file.shapes.some(({ voxels }) => voxels.length > 0);
    throw empty(hidden ? "none of its voxels is visible, so unhide a layer or an object" : "it has no voxels");
  }
  const materials = materialsOf(file, grid);
  const extent = (axis: number) => grid.max[axis] - grid.min[axis] + 1;
  return {
    size: [extent(0), extent(1), extent(2)],
    count: grid.count,
    materials: [...new Set(Object.values(materials))],
    forEach: (visit) => grid.visit((x, y, z, index) => visit(x, y, z, materials[index])),
  };
}
