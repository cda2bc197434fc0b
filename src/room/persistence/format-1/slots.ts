// Slots as pages and journal entries hold them, one after another:
//
//   id, generation, content, length, and then for a tombstone its version, epoch and time,
//   or for an entity each field's exact value and then its tags.
import { ByteReader, type ByteWriter } from "../../../base/bytes.ts";
import { readValue } from "../../../schema/codec.ts";
import type { RecordSpec } from "../../../schema/spec.ts";
import { TAGS } from "../../../schema/tags.ts";
import type { SlotLoader } from "../../world/entities.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import { BURIED, LIVE, type ReadonlySlots } from "../../world/slots.ts";
import type { EntityUpgrader } from "../stored.ts";

/** A page holds 2 to this power slots. */
export const PAGE_BITS = 12;

// A record's content. From `ENTITY` on, it is of the type at that distance from it.
const EMPTY = 0;
const TOMBSTONE = 1;
const ENTITY = 2;

export function writeSlot(writer: ByteWriter, slots: ReadonlySlots, id: number): void {
  const content = slots.contents[id];
  const table = content >= LIVE ? slots.tables[content - LIVE] : undefined;
  writer.varint(id);
  writer.varint(slots.generations[id]);
  writer.varint(table ? ENTITY + table.index : content === BURIED ? TOMBSTONE : EMPTY);
  const start = writer.beginSized();
  if (table) {
    table.encode(writer, slots.rows[id]);
  } else if (content === BURIED) {
    const { version, epoch, atMs } = slots.tombstones.get(slots.rows[id]);
    writer.varint(version);
    writer.varint(epoch);
    writer.f64(atMs);
  }
  writer.endSized(start);
}

export function pageCount(slots: ReadonlySlots): number {
  return Math.ceil(slots.count / 2 ** PAGE_BITS);
}

export function writePage(writer: ByteWriter, slots: ReadonlySlots, page: number): void {
  const end = Math.min(slots.count, (page + 1) << PAGE_BITS);
  for (let id = page << PAGE_BITS; id < end; id++) writeSlot(writer, slots, id);
}

/** Reads an entity of a stored type into its slot. */
export type EntityReader = (reader: ByteReader, id: number, type: number) => void;

/** For entities that were stored under the definition in force. */
export function directReader(loader: SlotLoader, tables: readonly EntityTable[]): EntityReader {
  return (reader, id, type) => {
    const table = tables[type] ?? reader.fail("An entity has an unknown type");
    loader.entity(id, table, (row) => {
      for (const column of table.columns) column.decode(reader, row);
    });
  };
}

export function upgradingReader(types: readonly RecordSpec[], upgrade: EntityUpgrader): EntityReader {
  return (reader, id, type) => {
    const { name, fields } = types[type] ?? reader.fail("An entity has an unknown type");
    const values = Object.fromEntries(fields.map((field) => [field.name, readValue(reader, field, "exact")]));
    upgrade(id, { type: name, fields: values }, readValue(reader, TAGS, "exact"));
  };
}

/** Loads the records whose slots no newer one has claimed. The others are not decoded. Ids have to be below `idLimit`. */
export function readSlotRecords(
  bytes: Uint8Array,
  idLimit: number,
  loader: SlotLoader,
  readEntity: EntityReader,
): void {
  for (const reader = new ByteReader(bytes); reader.remaining > 0; ) {
    const id = reader.varint();
    const generation = reader.varint();
    const content = reader.varint();
    const length = reader.varint();
    const end = reader.offset + length;
    if (id >= idLimit) reader.fail("A slot's id is too large");
    if (generation >= 2 ** 32 || (generation === 0 && content !== EMPTY)) reader.fail("A slot has no such generation");
    if (loader.claim(id, generation)) {
      if (content >= ENTITY) readEntity(reader, id, content - ENTITY);
      else if (content === TOMBSTONE) {
        loader.tombstone({ id, version: reader.varint(), epoch: reader.varint(), atMs: reader.f64() });
      }
    }
    reader.skip(end - reader.offset);
  }
}
