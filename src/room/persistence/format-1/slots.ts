// Slots as pages and journal entries hold them, one after another:
//
//   id, generation, content, length, and then for a tombstone its version, epoch and time,
//   or for an entity each field's exact value and then its tags.
import { ByteReader, joinBytes } from "../../../base/bytes.ts";
import { trusted } from "../../../base/data.ts";
import { readValue } from "../../../schema/codec.ts";
import type { RecordSpec } from "../../../schema/spec.ts";
import { type EntityTags, FIRST_TAGS, NO_TAGS } from "../../../schema/tags.ts";
import type { SlotLoader } from "../../world/entities.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { EntityUpgrader } from "../stored.ts";

/** A page holds 2 to this power slots. */
export const PAGE_BITS = 12;

// A record's content. From `ENTITY` on, it is of the type at that distance from it.
const EMPTY = 0;
const TOMBSTONE = 1;
const ENTITY = 2;

/** Reads an entity of a stored type into its slot. */
type EntityReader = (reader: ByteReader, id: number, type: number) => void;

/** For entities that were stored under the definition in force. */
export function directReader(loader: SlotLoader, tables: readonly EntityTable[]): EntityReader {
  return (reader, id, type) => {
    const table = tables[type] ?? reader.fail("An entity has an unknown type");
    const row = loader.entity(id, table);
    for (const column of table.columns) if (column !== table.tagsColumn) column.decode(reader, row);
    table.tagsColumn.load(row, readTags(reader));
  };
}

export function upgradingReader(types: readonly RecordSpec[], upgrade: EntityUpgrader): EntityReader {
  return (reader, id, type) => {
    const { name, fields } = types[type] ?? reader.fail("An entity has an unknown type");
    const values = Object.fromEntries(fields.map((field) => [field.name, readValue(reader, field, "exact")]));
    upgrade(id, { type: name, fields: values }, readTags(reader));
  };
}

function readTags(reader: ByteReader): EntityTags | undefined {
  const tags = trusted<Partial<EntityTags> | undefined>(readValue(reader, FIRST_TAGS, "exact"));
  return tags && { ...NO_TAGS, ...tags };
}

/** Four varints. */
const LONGEST_HEADER = 32;

/**
 * Loads the records whose slots no newer one has claimed. The others are not decoded. Ids have to be below `idLimit`.
 * A page can be as large as its room, so it comes in pieces, and only the record in hand is kept.
 */
export function readSlotRecords(
  pieces: Iterable<Uint8Array>,
  idLimit: number,
  loader: SlotLoader,
  readEntity: EntityReader,
): void {
  const unread = pieces[Symbol.iterator]();
  let reader = new ByteReader(new Uint8Array());
  const fetch = (count: number) => {
    if (reader.remaining >= count) return;
    const held = [reader.raw(reader.remaining)];
    for (let length = held[0].length; length < count; length += held[held.length - 1].length) {
      const { done, value } = unread.next();
      if (done) break;
      held.push(value);
    }
    reader = new ByteReader(joinBytes(held));
  };
  for (fetch(LONGEST_HEADER); reader.remaining > 0; fetch(LONGEST_HEADER)) {
    const [id, generation, content, length] = [reader.varint(), reader.varint(), reader.varint(), reader.varint()];
    if (id >= idLimit) reader.fail("A slot's id is too large");
    if (generation >= 2 ** 32 || (generation === 0 && content !== EMPTY)) reader.fail("A slot has no such generation");
    fetch(length);
    const record = new ByteReader(reader.raw(length));
    if (!loader.claim(id, generation)) continue;
    if (content >= ENTITY) readEntity(record, id, content - ENTITY);
    else if (content === TOMBSTONE) {
      loader.tombstone({ id, version: record.varint(), epoch: record.varint(), atMs: record.f64() });
    }
  }
}
