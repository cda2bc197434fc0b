// Turns a chunk into quads: only the faces that show, with ambient occlusion, and equal neighbours merged.

import type { Point } from "edgeroom/voxel";
import { Color } from "three";
import type { DrawLayer, Look } from "./looks.ts";
import { speckle } from "./patterns.ts";
import { CORNERS, Quads } from "./quads.ts";

export const CHUNK = 16;

/** The chunk is copied with a border of one cell, so that no lookup has to ask which chunk it is in. */
const PADDED = CHUNK + 2;
const STRIDES = [1, PADDED * PADDED, PADDED];
const FIRST_CELL = STRIDES[0] + STRIDES[1] + STRIDES[2];
/** Stands for the cells of a chunk that is not here. No face is drawn against one. */
const UNKNOWN = -1;

/** Brightness by the number of blocks that crowd a corner. */
const OCCLUSION = [1, 0.7, 0.52, 0.38];
const WATER_DIP = 0.14;
const STEM = new Color("#68a844");
const PETALS = ["#ffffff", "#ffd84d", "#ff8fa8", "#b79cff"].map((color) => new Color(color));

const cells = new Int32Array(PADDED ** 3);
/** One slice's faces: the material id times 256, plus two bits of occlusion for each corner. Zero is no face. */
const faces = new Int32Array(CHUNK * CHUNK);

type Neighbours = (dx: number, dy: number, dz: number) => Uint16Array | undefined;
type QuadsFor = (layer: DrawLayer) => Quads;

function gather(neighbours: Neighbours): void {
  let to = 0;
  for (let y = -1; y <= CHUNK; y++) {
    for (let z = -1; z <= CHUNK; z++) {
      const row = 16 * (z & 15) + 256 * (y & 15);
      const middle = neighbours(0, y >> 4, z >> 4);
      cells[to++] = neighbours(-1, y >> 4, z >> 4)?.[row + 15] ?? UNKNOWN;
      for (let x = 0; x < CHUNK; x++) cells[to++] = middle ? middle[row + x] : UNKNOWN;
      cells[to++] = neighbours(1, y >> 4, z >> 4)?.[row] ?? UNKNOWN;
    }
  }
}

const covers = (looks: Look[], at: number) => (cells[at] > 0 && looks[cells[at]].covers ? 1 : 0);

function occlusionAround(looks: Look[], at: number, across: number, up: number): number {
  let packed = 0;
  for (let corner = 0; corner < 4; corner++) {
    const sideways = CORNERS[corner][0] ? across : -across;
    const upwards = CORNERS[corner][1] ? up : -up;
    const sides = covers(looks, at + sideways) + covers(looks, at + upwards);
    packed |= (sides === 2 ? 3 : sides + covers(looks, at + sideways + upwards)) << (2 * corner);
  }
  return packed;
}

function findFaces(looks: Look[], axis: number, sign: number, slice: number): void {
  const across = STRIDES[(axis + 1) % 3];
  const up = STRIDES[(axis + 2) % 3];
  for (let index = 0; index < faces.length; index++) {
    const at = FIRST_CELL + slice * STRIDES[axis] + (index & 15) * across + (index >> 4) * up;
    const front = at + sign * STRIDES[axis];
    const id = cells[at];
    if (id <= 0 || cells[front] === id || cells[front] === UNKNOWN || covers(looks, front)) continue;
    const { layer } = looks[id];
    // Water measures the blocks beside it, not those above, and its shader draws them as foam.
    if (layer) faces[index] = id * 256 + occlusionAround(looks, layer === "water" ? at : front, across, up);
  }
}

function rowMatches(start: number, width: number, face: number): boolean {
  for (let index = start; index < start + width; index++) if (faces[index] !== face) return false;
  return true;
}

/** Covers the slice's faces with rectangles, and leaves `faces` cleared. */
function mergeFaces(looks: Look[], axis: number, sign: number, slice: number, quadsFor: QuadsFor): void {
  for (let index = 0; index < faces.length; index++) {
    const face = faces[index];
    if (face === 0) continue;
    const light = CORNERS.map((_, corner) => OCCLUSION[(face >> (2 * corner)) & 3]);
    // A face stretches only in a direction along which its light is even.
    const maxWidth = light[0] === light[1] && light[3] === light[2] ? CHUNK - (index & 15) : 1;
    const maxHeight = light[0] === light[3] && light[1] === light[2] ? CHUNK - (index >> 4) : 1;
    let width = 1;
    let height = 1;
    while (width < maxWidth && faces[index + width] === face) width++;
    while (height < maxHeight && rowMatches(index + height * CHUNK, width, face)) height++;
    for (let row = 0; row < height; row++) faces.fill(0, index + row * CHUNK, index + row * CHUNK + width);

    const { layer = "solid", color, pattern } = looks[face >> 8];
    const corner = [0, 0, 0];
    corner[axis] = sign > 0 ? slice + 1 : slice;
    corner[(axis + 1) % 3] = index & 15;
    corner[(axis + 2) % 3] = index >> 4;
    if (layer === "water" && axis === 1 && sign > 0) corner[1] -= WATER_DIP;
    quadsFor(layer).add({ axis, sign, corner, width, height, light, color, pattern });
  }
}

/** Draws the materials that are not cubes, and scatters flowers over open grass. The room knows nothing of those. */
function addPlants(looks: Look[], origin: Point, quadsFor: QuadsFor): void {
  for (let index = 0; index < CHUNK ** 3; index++) {
    const x = index & 15;
    const y = index >> 8;
    const z = (index >> 4) & 15;
    const at = FIRST_CELL + x * STRIDES[0] + y * STRIDES[1] + z * STRIDES[2];
    const { sprig, grassy, color } = looks[cells[at]];
    if (sprig) quadsFor("solid").addPost([x + 0.5, y, z + 0.5], 0.25, 0.6, color);
    if (!grassy || cells[at + STRIDES[1]] !== 0) continue;
    const luck = speckle(origin[0] + x, origin[2] + z) * 16;
    if (luck >= 1) continue;
    const [stemX, stemZ, tall] = [x + 0.2 + 0.6 * luck, z + 0.2 + 0.6 * speckle(z, x), 0.14 + 0.16 * speckle(x, z)];
    quadsFor("solid").addPost([stemX, y + 1, stemZ], 0.04, tall, STEM);
    quadsFor("solid").addPost([stemX, y + 1 + tall, stemZ], 0.14, 0.09, PETALS[Math.floor(luck * PETALS.length)]);
  }
}

/** The quads of the chunk whose lowest cell is `origin`, relative to that cell. `looks` goes by material id. */
export function meshChunk(origin: Point, neighbours: Neighbours, looks: Look[]): Map<DrawLayer, Quads> {
  const layers = new Map<DrawLayer, Quads>();
  const quadsFor = (layer: DrawLayer) => {
    const quads = layers.get(layer) ?? new Quads();
    layers.set(layer, quads);
    return quads;
  };
  gather(neighbours);
  for (let axis = 0; axis < 3; axis++) {
    for (const sign of [-1, 1]) {
      for (let slice = 0; slice < CHUNK; slice++) {
        findFaces(looks, axis, sign, slice);
        mergeFaces(looks, axis, sign, slice, quadsFor);
      }
    }
  }
  addPlants(looks, origin, quadsFor);
  return layers;
}
