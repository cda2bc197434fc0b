// Slots as pages and journal entries hold them, one after another:
//
//   id, generation, content, length, and then for a tombstone its version, epoch and time,
//   or for an entity each field's exact value and then its tags.
import { ByteReader, type ByteWriter } from "../../base/bytes.ts";
import type { Handle } from "../entities/handle.ts";
import { BURIED, FREE, LIVE, PAGE_BITS, type Registry } from "../entities/registry.ts";
import type { Tombstone } from "../entities/tombstones.ts";
import type { RoomState } from "../state.ts";

export function writeSlot(writer: ByteWriter, registry: Registry, id: number): void {
  const content = registry.contents[id];
  writer.varint(id);
  writer.varint(registry.generations[id]);
  writer.varint(content);
  const start = writer.beginSized();
  if (content === BURIED) {
    const { version, epoch, atMs } = registry.tombstones.get(registry.rows[id]);
    writer.varint(version);
    writer.varint(epoch);
    writer.f64(atMs);
  } else if (content >= LIVE) {
    for (const column of registry.tables[content - LIVE].columns) column.store(writer, registry.rows[id]);
  }
  writer.endSized(start);
}

export function writePage(writer: ByteWriter, registry: Registry, page: number): void {
  const end = Math.min(registry.slots, (page + 1) << PAGE_BITS);
  for (let id = page << PAGE_BITS; id < end; id++) writeSlot(writer, registry, id);
}

/** Reads an entity of a stored type into its slot. Undefined when a migration has dropped it. */
export type EntityLoader = (reader: ByteReader, id: number, type: number) => Handle | undefined;

/** For entities stored under the schema in force. */
export function directLoader(registry: Registry): EntityLoader {
  return (reader, id, type) => {
    const table = registry.tables[type] ?? reader.fail("An entity has an unknown type");
    const handle = registry.occupy(id, table);
    for (const column of table.columns) column.load(reader, handle.$row);
    return handle;
  };
}

/** Fills the registry from pages and then journal entries. Only the newest record of each slot is decoded. */
export function loadSlots(state: RoomState, pages: number, journalled: Uint8Array[], load: EntityLoader): void {
  const { registry, store, tagging, tick, epoch, nowMs } = state;
  const tombstones: Tombstone[] = [];
  const read = (bytes: Uint8Array, slots: number) => {
    for (const reader = new ByteReader(bytes); reader.remaining > 0; ) {
      const id = reader.varint();
      const generation = reader.varint();
      const content = reader.varint();
      const length = reader.varint();
      const end = reader.offset + length;
      if (id >= slots) reader.fail("A slot's id is too large");
      if (generation >= 2 ** 32 || (generation === 0 && content !== FREE)) reader.fail("A slot has no such generation");
      registry.reach(id);
      // Every record of a slot that has lived has a generation above 0, so this one has been superseded.
      if (registry.generations[id] === 0) {
        registry.generations[id] = generation;
        if (content === BURIED)
          tombstones.push({ id, version: reader.varint(), epoch: reader.varint(), atMs: reader.f64() });
        if (content >= LIVE && !settle(load(reader, id, content - LIVE)))
          tombstones.push({ id, version: tick, epoch, atMs: nowMs });
      }
      reader.skip(end - reader.offset);
    }
  };
  const settle = (handle: Handle | undefined) => {
    handle?.$table.settle(handle.$row, 0);
    if (!handle?.$tags) return handle;
    tagging.reindex(handle, undefined, handle.$tags);
    tagging.measure(handle);
    return handle;
  };
  if (pages > 0) store.pages.require(pages - 1);
  const reach = journalled.reduce((sum, bytes) => sum + bytes.length, (pages << PAGE_BITS) + UNRECORDED_SLOTS);
  for (const bytes of journalled.toReversed()) read(bytes, reach);
  for (let page = 0; page < pages; page++) read(store.pages.require(page), (page + 1) << PAGE_BITS);
  for (const tombstone of tombstones.sort((a, b) => a.atMs - b.atMs)) registry.bury(tombstone);
  for (let id = registry.slots - 1; id >= 0; id--) if (registry.contents[id] === FREE) registry.release(id);
}

/** More slots than a rolled-back handler can leave without a record. It keeps a bad id from asking for all memory. */
const UNRECORDED_SLOTS = 2 ** 20;
