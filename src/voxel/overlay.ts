import { holds } from "./boxes.ts";
import { chunkKey, forEachChunk } from "./keys.ts";
import { DYNAMIC, type MaterialTable, SOLID } from "./materials.ts";
import type { Box, Occupant } from "./types.ts";

/** What one entity lays over one chunk. */
export interface Layer {
  readonly entity: Occupant;
  readonly boxes: readonly Box[];
  readonly name: string;
  flags: number;
}

export const NO_LAYERS: readonly Layer[] = [];

export function isOwn(layer: Layer, self: Partial<Occupant> | undefined): boolean {
  return self !== undefined && layer.entity.id === self.id && layer.entity.generation === self.generation;
}

export function covers(layer: Layer, x: number, y: number, z: number): boolean {
  for (const box of layer.boxes) if (holds(box, x, y, z)) return true;
  return false;
}

function flagsOf(table: MaterialTable, name: string): number {
  const flags = table.flags[table.ids.get(name) ?? 0];
  return flags & SOLID ? flags ^ (SOLID | DYNAMIC) : flags;
}

/** Every entity's contribution, by chunk. It knows nothing of blocks, so it outlives their eviction. */
export class Overlay {
  /** A chunk's list is replaced whole, never changed, so a pin can keep the old one. */
  private readonly byChunk = new Map<number, readonly Layer[]>();
  private readonly byEntity = new Map<string, Map<number, Layer>>();

  layersAt(key: number): readonly Layer[] {
    return this.byChunk.get(key) ?? NO_LAYERS;
  }

  /** What an entity has laid. Undefined if nothing. */
  of({ id, generation }: Occupant): { boxes: Box[]; name: string } | undefined {
    const layers = [...(this.byEntity.get(`${id}:${generation}`)?.values() ?? [])];
    return layers[0] && { boxes: [...new Set(layers.flatMap(({ boxes }) => boxes))], name: layers[0].name };
  }

  /** Replaces an entity's boxes. `changing` is told of each chunk whose layers differ, before they do. */
  replace(
    { id, generation, type }: Occupant,
    boxes: readonly Box[],
    name: string,
    table: MaterialTable,
    changing: (key: number, layers: readonly Layer[]) => void,
  ): void {
    const entity = Object.freeze(typeof type === "string" ? { type, id, generation } : { id, generation });
    const flags = flagsOf(table, name);
    const next = new Map<number, Layer>();
    for (const box of boxes) {
      forEachChunk(box, (cx, cy, cz) => {
        const key = chunkKey(cx, cy, cz);
        next.set(key, { entity, name, flags, boxes: [...(next.get(key)?.boxes ?? []), box] });
      });
    }
    const owner = `${id}:${generation}`;
    const previous = this.byEntity.get(owner);
    for (const key of new Set([...(previous?.keys() ?? []), ...next.keys()])) {
      const old = previous?.get(key);
      const layer = next.get(key);
      // A game may occupy the same cells every tick, which must not make searches stale.
      if (old && old.name === layer?.name && JSON.stringify(old.boxes) === JSON.stringify(layer.boxes)) {
        next.set(key, old);
        continue;
      }
      const layers = this.layersAt(key).filter((other) => other !== old);
      if (layer) layers.push(layer);
      changing(key, layers);
      if (layers.length > 0) this.byChunk.set(key, layers);
      else this.byChunk.delete(key);
    }
    if (next.size > 0) this.byEntity.set(owner, next);
    else this.byEntity.delete(owner);
  }

  follow(table: MaterialTable): void {
    for (const layers of this.byChunk.values()) {
      for (const layer of layers) if (table.ids.has(layer.name)) layer.flags = flagsOf(table, layer.name);
    }
  }
}
