// A slot without its entity's values, as pages and journal entries hold it: varints of its generation and its content,
// and for a tombstone its version, epoch and time.
import type { ByteReader, ByteWriter } from "../../../base/bytes.ts";
import { BURIED, LIVE, type ReadonlySlots } from "../../world/slots.ts";
import type { Tombstone } from "../../world/tombstones.ts";

// A cell's content. From `ENTITY` on, it is of the type at that distance from it.
const EMPTY = 0;
const TOMBSTONE = 1;
const ENTITY = 2;

export function writeSlotCell(writer: ByteWriter, slots: ReadonlySlots, id: number): void {
  const content = slots.contents[id];
  writer.varint(slots.generations[id]);
  writer.varint(content >= LIVE ? ENTITY + content - LIVE : content === BURIED ? TOMBSTONE : EMPTY);
  if (content !== BURIED) return;
  const { version, epoch, atMs } = slots.tombstones.get(slots.rows[id]);
  writer.varint(version);
  writer.varint(epoch);
  writer.f64(atMs);
}

export function readSlotCell(
  reader: ByteReader,
  id: number,
): { generation: number; type?: number; tombstone?: Tombstone } {
  const generation = reader.varint();
  const content = reader.varint();
  if (generation >= 2 ** 32 || (generation === 0 && content !== EMPTY)) reader.fail("A slot has no such generation");
  if (content >= ENTITY) return { generation, type: content - ENTITY };
  if (content === EMPTY) return { generation };
  return { generation, tombstone: { id, version: reader.varint(), epoch: reader.varint(), atMs: reader.f64() } };
}
