import { createRequire } from "node:module";
import type { Scene } from "./scenes.ts";

interface Position {
  x: number;
  y: number;
  z: number;
}

interface Column {
  getBlockStateId(position: Position): number;
  setBlockStateId(position: Position, id: number): void;
}

type ColumnClass = new (options: { minY: number; worldHeight: number }) => Column;
let loaded: ColumnClass | undefined;

/** A scene in prismarine-chunk at its fastest: state ids, columns in a plain array, and one reused position. */
export class Prismarine {
  private readonly columns: Column[];
  private readonly across: number;
  private readonly position: Position = { x: 0, y: 0, z: 0 };

  constructor(scene: Scene) {
    const Chunk: ColumnClass = loaded ?? createRequire(import.meta.url)("prismarine-chunk")("1.20.4");
    loaded = Chunk;
    const [width, worldHeight, depth] = scene.size;
    this.across = width / 16;
    this.columns = Array.from({ length: (width * depth) / 256 }, () => new Chunk({ minY: 0, worldHeight }));
    scene.forEach((x, y, z, id) => {
      this.set(x, y, z, id);
    });
  }

  private column(x: number, y: number, z: number): Column {
    this.position.x = x & 15;
    this.position.y = y;
    this.position.z = z & 15;
    return this.columns[(x >> 4) + this.across * (z >> 4)];
  }

  get(x: number, y: number, z: number): number {
    return this.column(x, y, z).getBlockStateId(this.position);
  }

  set(x: number, y: number, z: number, id: number): void {
    this.column(x, y, z).setBlockStateId(this.position, id);
  }
}
