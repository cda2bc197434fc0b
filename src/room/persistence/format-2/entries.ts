// A journal entry is what one tick changed: varints of the tick and of the lengths of three sections, those sections,
// and then the parts' patches as a MessagePack map.
//
//   slots    for each spawn or destroy: a varint id, and the slot's cell
//   fields   for each entity: varints of its id and type; each changed column's place plus 1 and its value; and a 0.
//            A list's or a map's value has a length before it: 0, or that of an edit which stands in its place
//   chunks   chunk records
import { ByteReader, ByteWriter } from "../../../base/bytes.ts";
import { pack } from "../../../base/msgpack.ts";
import { readPacked, valuesShape } from "../../../storage/shapes.ts";
import type { ValueColumn } from "../../world/columns.ts";
import type { ReadonlySlots } from "../../world/slots.ts";
import { decodeChunks, encodeChunks } from "../format-1/chunks.ts";
import type { Entry } from "../stored.ts";
import { writeSlotCell } from "./slot-cells.ts";

/** Gathers the entities' part of one entry at a time. */
export class EntryWriter {
  private readonly slotSection = new ByteWriter();
  private readonly fieldSection = new ByteWriter();
  private readonly slots: ReadonlySlots;

  constructor(slots: ReadonlySlots) {
    this.slots = slots;
  }

  addSlot(id: number): void {
    this.slotSection.varint(id);
    writeSlotCell(this.slotSection, this.slots, id);
  }

  /** Adds those of a live entity's fields that have been written since they were last in the journal. */
  addFields(id: number): void {
    const { fieldSection: writer, slots } = this;
    const { index, columns } = slots.tableOf(id);
    const row = slots.rows[id];
    const start = writer.length;
    for (let place = 0; place < columns.length; place++) {
      const column = columns[place];
      if (!column.isUnjournalled(row)) continue;
      if (writer.length === start) {
        writer.varint(id);
        writer.varint(index);
      }
      writer.varint(place + 1);
      if (column.scale || !column.isEditable || !writeSizedEdit(writer, column, row)) column.encode(writer, row);
      column.markJournalled(row);
    }
    if (writer.length > start) writer.u8(0);
  }

  /** Gives the entry in pieces, which are good until the next one is begun. */
  finish(entry: Entry): Uint8Array[] {
    const pieces = encodeEntry(entry, this.slotSection.view(), this.fieldSection.view());
    this.slotSection.clear();
    this.fieldSection.clear();
    return pieces;
  }
}

function writeSizedEdit(writer: ByteWriter, column: ValueColumn, row: number): boolean {
  const start = writer.beginSized();
  const edited = column.encodeEdit(writer, row);
  writer.endSized(start);
  return edited;
}

const NOTHING: Uint8Array = new Uint8Array();

export function encodeEntry({ tick, patches, chunks }: Entry, slots = NOTHING, fields = NOTHING): Uint8Array[] {
  const sections = [slots, fields, chunks.size > 0 ? encodeChunks(chunks) : NOTHING];
  const header = new ByteWriter(24);
  header.varint(tick);
  for (const { length } of sections) header.varint(length);
  return [header.view(), ...sections, pack(patches)];
}

/** An entry's sections, of which none is decoded yet. */
export function splitEntry(bytes: Uint8Array) {
  const reader = new ByteReader(bytes);
  const tick = reader.varint();
  const [slots, fields, chunks] = [reader.varint(), reader.varint(), reader.varint()].map((length) =>
    reader.raw(length),
  );
  return { tick, slots, fields, chunks, patches: reader.raw(reader.remaining) };
}

export function decodeEntry(bytes: Uint8Array): Entry {
  const { tick, chunks, patches } = splitEntry(bytes);
  // Bytes in a patch would be views, and keep all of a large entry in memory.
  return { tick, patches: readPacked(valuesShape, patches.slice(), "journal entry"), chunks: decodeChunks(chunks) };
}
