import { ByteWriter } from "../../base/bytes.ts";
import type { ReadonlyIntList } from "../../base/int-list.ts";
import { chunkRecordBytes, writeChunkRecord } from "../../protocol/wire-1/chunks.ts";
import { encodeFrame } from "../../protocol/wire-1/frames.ts";
import {
  BodyWriter,
  DIFF,
  EDITS,
  KINDS,
  LATE,
  RESET,
  SET,
  SPAWN,
  STEP,
  WHOLE,
  writeDespawns,
} from "../../protocol/wire-1/records.ts";
import { writeNumber, writeValue } from "../../schema/codec.ts";
import type { NamedSpec, Schema, Spec } from "../../schema/spec.ts";
import { UNSEEN_PARENT } from "../../schema/tags.ts";
import { EVERYONE } from "../world/columns.ts";
import { LIVE, type ReadonlySlots } from "../world/slots.ts";
import { editSince } from "./edit-log.ts";
import type { EntitySection, FrameEncoder, FramePlan } from "./frame-encoder.ts";
import type { MotionEncoder } from "./motion-encoder.ts";
import type { PublishedTable, PublishedValues } from "./published.ts";
import type { PublishedTick } from "./publisher.ts";
import { AUDIENCE, BASELINE, type EntityView, OWED_SINCE, PARENT_HIDDEN, PUBLIC } from "./view.ts";

/** How one version of the wire differs in its records. */
export interface RecordLayout {
  /** By type and published column: its place and its spec on this wire, or undefined if that does not carry it. */
  readonly fields: readonly (readonly ({ index: number; spec: Spec } | undefined)[])[];
  readonly hasEdits: boolean;
  /** Undefined on a wire that has no motion section. */
  readonly motion: MotionEncoder | undefined;
}

/** `schema` is the one that clients of that version are told. */
export function wireFields(types: readonly PublishedTable[], schema: Schema, tags: NamedSpec): RecordLayout["fields"] {
  return types.map(({ columns, table }) => {
    const shown = [...schema.entities[table.index].fields, tags];
    return columns.map(({ source }) => {
      const index = shown.findIndex(({ name }) => name === source.spec.name);
      return index < 0 ? undefined : { index, spec: shown[index] };
    });
  });
}

/** The buffers that one boot's encoders take turns with, so that a tick allocates none. */
export class RecordBuffers {
  readonly records = new ByteWriter(4096);
  readonly sharedBodies = new ByteWriter();
  readonly chunks = new ByteWriter();
  readonly frame = new ByteWriter();
}

/** Lays out one tick's frames for one version of the wire. A record is the shortest of the kinds that brings its baseline up to date. */
export class RecordEncoder implements FrameEncoder {
  readonly chunkBytes = chunkRecordBytes;
  private readonly bytes: ByteWriter;
  private readonly body: BodyWriter;
  /** This tick's bodies of values, by id and audience, for the next connection that needs the same one. */
  private readonly shared = new Map<number, { since: number; start: number; length: number }>();
  /** Whether the records in hand are for many clients, whose versions of an entity may differ. */
  private forMany = false;
  private readonly published: PublishedTick;
  private readonly slots: ReadonlySlots;
  private readonly types: readonly PublishedTable[];
  private readonly layout: RecordLayout;
  private readonly buffers: RecordBuffers;

  constructor(
    published: PublishedTick,
    slots: ReadonlySlots,
    types: readonly PublishedTable[],
    layout: RecordLayout,
    buffers: RecordBuffers,
  ) {
    this.layout = layout;
    this.published = published;
    this.slots = slots;
    this.types = types;
    this.buffers = buffers;
    this.bytes = buffers.records;
    this.body = new BodyWriter(this.bytes);
    buffers.sharedBodies.length = 0;
  }

  frame(plan: FramePlan): Uint8Array {
    const { chunks: section, frame } = this.buffers;
    if (!plan.chunkRecords) return encodeFrame(plan, frame);
    section.length = 0;
    for (const record of plan.chunkRecords) writeChunkRecord(section, record);
    return encodeFrame({ ...plan, chunks: section.view() }, frame);
  }

  entitySection(view: EntityView, places: ReadonlyIntList, maxRecordBytes: number): EntitySection | undefined {
    const { bytes } = this;
    bytes.length = 0;
    writeDespawns(bytes, view.despawns);
    const start = bytes.length;
    if (!this.writeRecords(view.entries, places, start + maxRecordBytes)) return undefined;
    return { bytes: bytes.length > 1 ? bytes.view() : undefined, recordBytes: bytes.length - start };
  }

  allNews(
    view: EntityView,
    places: ReadonlyIntList,
    maxRecordBytes: number,
    shared = false,
  ): EntitySection | undefined {
    const { motion: encoder } = this.layout;
    if (!encoder) return this.entitySection(view, places, maxRecordBytes);
    const motion = encoder.encode(view, places, this.published);
    const motionBytes = motion?.length ?? 0;
    if (motion && motionBytes > maxRecordBytes) return undefined;
    this.forMany = shared;
    const section = this.entitySection(view, encoder.rest, maxRecordBytes - motionBytes);
    this.forMany = false;
    const { missedSteps } = encoder;
    return section && { bytes: section.bytes, motion, missedSteps, recordBytes: section.recordBytes + motionBytes };
  }

  /** It counts one byte for the gap from the previous id, which is not known yet. */
  recordBytes({ entries }: EntityView, place: number): number {
    this.bytes.length = 0;
    this.writeRecord(entries, place);
    return 1 + this.bytes.length;
  }

  private writeRecords(entries: Uint32Array, { items: places, count }: ReadonlyIntList, limit: number): boolean {
    const { bytes } = this;
    const { tick, steps, stepAt, stepLength } = this.published;
    let previous = -1;
    for (let i = 0; i < count; i++) {
      const place = places[i];
      const id = entries[place];
      const length = stepLength[id];
      const inStep = length > 0 && entries[place + BASELINE] === tick - 1 && entries[place + AUDIENCE] === PUBLIC;
      if (inStep) {
        bytes.varintAndCopy(id - previous - 1, steps, stepAt[id], length);
      } else {
        bytes.varint(id - previous - 1);
        this.writeRecord(entries, place);
      }
      if (bytes.length > limit) return false;
      previous = id;
    }
    return true;
  }

  private writeRecord(entries: Uint32Array, place: number): void {
    const { bytes, slots } = this;
    const { tick, stepLength } = this.published;
    const id = entries[place];
    const baseline = entries[place + BASELINE];
    const audience = entries[place + AUDIENCE] & 0xff;
    const type = this.types[slots.contents[id] - LIVE];
    const row = slots.rows[id];
    const head = slots.generations[id] * KINDS;
    if (baseline === 0) {
      bytes.varint(head + SPAWN);
      bytes.varint(type.table.index);
      this.writeValues(type, row, audience, 0);
      return;
    }
    const sameAudience = audience === entries[place + AUDIENCE] >> 8;
    const oneStepBehind = stepLength[id] > 0 && type.priorAt[row] <= baseline && sameAudience;
    if (oneStepBehind && (audience === EVERYONE || !type.changedPrivately(row, audience, baseline))) {
      bytes.varint(head + (baseline === tick - 1 ? STEP : DIFF));
      if (baseline !== tick - 1) bytes.varint(tick - baseline);
      this.copyDifferences(id);
      return;
    }
    const reset = type.resetAt[row] > baseline;
    const whole = reset || !sameAudience;
    bytes.varint(head + SET);
    bytes.varint(this.forMany ? 0 : tick - baseline);
    const manner = whole ? WHOLE : this.layout.hasEdits ? EDITS : 0;
    bytes.u8(manner | (reset ? RESET : 0) | (entries[place + OWED_SINCE] < tick ? LATE : 0));
    this.writeValues(type, row, audience, whole ? 0 : baseline);
  }

  /** Copies an entity's `STEP` record, without the varint that heads it. */
  private copyDifferences(id: number): void {
    const { steps, stepAt, stepLength } = this.published;
    let start = stepAt[id];
    while (steps.buffer[start++] >= 0x80);
    this.bytes.copy(steps, start, stepAt[id] + stepLength[id] - start);
  }

  /** The values that an audience may see and that changed after `since`: all of them when that is 0. */
  private writeValues(type: PublishedTable, row: number, audience: number, since: number): void {
    const { bytes, body } = this;
    const { sharedBodies } = this.buffers;
    const { tick } = this.published;
    const { table } = type;
    const key = table.ids[row] * 2 * PARENT_HIDDEN + audience;
    const fresh = type.changedAt[row] === tick || type.privateAt[row] === tick;
    const known = fresh ? this.shared.get(key) : undefined;
    if (known?.since === since) {
      bytes.copy(sharedBodies, known.start, known.length);
      return;
    }
    const fields = this.layout.fields[table.index];
    const start = bytes.beginSized();
    body.begin();
    for (const column of type.columns) {
      if (column.audience > audience % PARENT_HIDDEN) continue;
      if (since > 0 ? column.changedAt[row] <= since : column.source === table.tagsColumn && !table.tags[row]) continue;
      const field = fields[column.index];
      if (!field) continue;
      body.field(field.index);
      if (column.scale) writeNumber(bytes, column.scale, column.rounded[row], "rounded");
      else if (audience > PARENT_HIDDEN && column.source === table.tagsColumn)
        writeValue(bytes, field.spec, { ...table.tags[row], attachment: UNSEEN_PARENT }, "rounded");
      else if (!this.writeEdit(column, row, since)) writeValue(bytes, field.spec, column.values[row], "rounded");
    }
    bytes.endSized(start);
    if (!fresh || known) return;
    const length = bytes.length - start + 1;
    this.shared.set(key, { since, start: sharedBodies.length, length });
    sharedBodies.copy(bytes, start - 1, length);
  }

  /** Returns false if the value has to follow instead. */
  private writeEdit({ edits, changedAt }: PublishedValues, row: number, since: number): boolean {
    if (!edits || since === 0 || !this.layout.hasEdits) return false;
    const edit = editSince(edits, row, since, changedAt[row]);
    this.bytes.varint(edit ? 1 : 0);
    if (edit) this.bytes.raw(edit);
    return edit !== undefined;
  }
}
