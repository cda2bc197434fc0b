// Keeps a mesh for each chunk that the client holds, and rebuilds the changed ones a few at a time, nearest first.

import type { Point } from "edgeroom/voxel";
import { Group, Mesh, type PerspectiveCamera, Vector3 } from "three";
import { distance, type Position } from "../space.ts";
import type { DrawableRoom } from "./drawable.ts";
import { type Look, lookOf } from "./looks.ts";
import { CHUNK, meshChunk } from "./mesher.ts";
import { createSurfaces } from "./surfaces.ts";

interface Piece {
  readonly coordinates: Point;
  readonly centre: Position;
  cells: Uint16Array;
  meshes: Mesh[];
}

/** From the centre of a chunk to its corners. */
const CHUNK_RADIUS = (CHUNK * Math.sqrt(3)) / 2;

const AROUND = Array.from(
  { length: 27 },
  (_, n): Point => [(n % 3) - 1, (Math.floor(n / 3) % 3) - 1, Math.floor(n / 9) - 1],
);

export class Landscape {
  readonly group = new Group();
  readonly #room: DrawableRoom;
  readonly #seconds = { value: 0 };
  readonly #surfaces = createSurfaces(this.#seconds);
  readonly #pieces = new Map<string, Piece>();
  readonly #stale = new Set<Piece>();
  /** The stale pieces whose own cells have changed. They go first, so that a predicted block is in the next frame. */
  readonly #edited = new Set<Piece>();
  readonly #eye = new Vector3();
  #sight = Infinity;
  #materials: unknown;
  #looks: Look[] = [];

  constructor(room: DrawableRoom) {
    this.#room = room;
    room.on("chunk", (coordinates) => this.#refresh(coordinates));
  }

  /** How many chunks are waiting for a new mesh. One that is out of sight is not, unless its own cells have changed. */
  get backlog(): number {
    let count = 0;
    for (const piece of this.#stale) if (this.#isDue(piece)) count++;
    return count;
  }

  /** Rebuilds stale meshes for about `budgetMs`, and says whether there were any. */
  update({ position: eye, far }: PerspectiveCamera, seconds: number, budgetMs: number): boolean {
    this.#seconds.value = seconds;
    this.#eye.copy(eye);
    this.#sight = far;
    if (this.backlog === 0) return false;
    const { materials } = this.#room.world;
    if (materials !== this.#materials) this.#looks = materials.map(lookOf);
    this.#materials = materials;

    const deadline = performance.now() + budgetMs;
    const nearestFirst = (pieces: Set<Piece>) =>
      [...pieces]
        .filter((piece) => this.#isDue(piece))
        .sort((a, b) => distance(a.centre, eye) - distance(b.centre, eye));
    for (const piece of new Set([...nearestFirst(this.#edited), ...nearestFirst(this.#stale)])) {
      this.#rebuild(piece);
      if (performance.now() > deadline) break;
    }
    return true;
  }

  /** Frees what the graphics card holds. */
  dispose(): void {
    for (const piece of this.#pieces.values()) this.#clear(piece);
    for (const surface of Object.values(this.#surfaces)) surface.dispose();
  }

  #isDue(piece: Piece): boolean {
    return this.#eye.distanceTo(piece.centre) < this.#sight + CHUNK_RADIUS || this.#edited.has(piece);
  }

  #refresh(coordinates: Point): void {
    const key = coordinates.join();
    const cells = this.#room.world.chunk(...coordinates);
    const piece = this.#pieces.get(key);
    if (!cells) {
      if (piece) this.#clear(piece);
      this.#pieces.delete(key);
      return;
    }
    if (piece) this.#edited.add(piece);
    const [x, y, z] = coordinates.map((coordinate) => (coordinate + 0.5) * CHUNK);
    this.#pieces.set(key, Object.assign(piece ?? { coordinates, centre: { x, y, z }, meshes: [] }, { cells }));
    // Faces and their shading depend on the cells across each border.
    for (const neighbour of this.#neighbours(coordinates)) if (neighbour) this.#stale.add(neighbour);
  }

  #neighbours([cx, cy, cz]: Point): (Piece | undefined)[] {
    return AROUND.map(([dx, dy, dz]) => this.#pieces.get(`${cx + dx},${cy + dy},${cz + dz}`));
  }

  #clear(piece: Piece): void {
    this.#stale.delete(piece);
    this.#edited.delete(piece);
    for (const mesh of piece.meshes.splice(0)) mesh.removeFromParent().geometry.dispose();
  }

  #rebuild(piece: Piece): void {
    this.#clear(piece);
    if (!piece.cells.some(Boolean)) return;
    const around = this.#neighbours(piece.coordinates);
    const [cx, cy, cz] = piece.coordinates;
    const origin: Point = [cx * CHUNK, cy * CHUNK, cz * CHUNK];
    const layers = meshChunk(origin, (dx, dy, dz) => around[13 + dx + 3 * dy + 9 * dz]?.cells, this.#looks);
    for (const [layer, quads] of layers) {
      const mesh = new Mesh(quads.toGeometry(), this.#surfaces[layer]);
      mesh.position.set(...origin);
      mesh.castShadow = layer === "solid";
      mesh.receiveShadow = true;
      mesh.renderOrder = layer === "glass" ? 1 : 0;
      piece.meshes.push(mesh);
      this.group.add(mesh);
    }
  }
}
