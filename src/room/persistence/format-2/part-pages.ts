// The collections of durable parts. Each has a shelf, on which a cell is one item as MessagePack, after its length.
import { lastAtMost } from "../../../base/arrays.ts";
import { packBriefly } from "../../../base/msgpack.ts";
import { readPacked } from "../../../storage/shapes.ts";
import type { PagedCollection } from "../../core/durable.ts";
import type { DurableParts } from "../stored.ts";
import type { Cells } from "./shelf.ts";
import type { Shelves } from "./shelves.ts";

function collectionsOf(parts: DurableParts): [name: string, PagedCollection<unknown>][] {
  return Object.values(parts).flatMap(({ collections }) => Object.entries(collections ?? {}));
}

export function loadCollections(parts: DurableParts, shelves: Shelves): void {
  for (const [name, collection] of collectionsOf(parts)) {
    const items: [number, unknown][] = [];
    shelves.load(shelves.ofCollection(name), (reader, key) => {
      items.push([key, readPacked(collection.shape, reader.bytes(), `item of ${name}`)]);
      return true;
    });
    if (items.length > 0) collection.load(items.sort((a, b) => a[0] - b[0]));
  }
}

/** Inside a commit, writes every page that has a changed item. With `whole`, storage has none yet. */
export function saveCollections(parts: DurableParts, shelves: Shelves, asOf: number, whole: boolean): void {
  for (const [name, collection] of collectionsOf(parts)) {
    const shelf = shelves.ofCollection(name);
    if (whole) shelf.startOver();
    for (const key of collection.takeUnsavedKeys()) shelf.markDirty(key);
    shelf.oweDirty();
    if (shelf.isOwed) shelf.writeOwed(cellsOf(collection), asOf, Infinity);
  }
}

function cellsOf(collection: PagedCollection<unknown>): Cells {
  const keys = Float64Array.from(collection.keys()).sort();
  return {
    nextKey: (key) => keys[lastAtMost(keys, key - 1, Number) + 1] ?? Infinity,
    write: (writer, key) => writer.bytes(packBriefly(collection.store(key))),
  };
}
