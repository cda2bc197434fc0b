// Slips records about earlier lives into honest frames. A frame that comes late is stopped by its number, so only a
// late record in a current frame reaches the replica's generation checks (RP3, RP4).
import assert from "node:assert/strict";
import { BitReader } from "../../src/base/bits.ts";
import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { DESTROYED } from "../../src/protocol/frames.ts";
import { encodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { BodyReader, DIFF, KINDS, SET, SPAWN, STEP } from "../../src/protocol/wire-1/records.ts";
import { decodeWire2Frame } from "../../src/protocol/wire-2/frames.ts";
import { CHECK_BYTES, checkWith, fromZigzag, moves } from "../../src/protocol/wire-2/motion.ts";
import { scaleOf } from "../../src/schema/scale.ts";

export class LateRecords {
  /** By id, the life that the client was last sent: `{ generation, version, spawn, step }`. */
  #lives = new Map();
  /** By type, the fields whose differences a motion section predicts. */
  #movingFields = [];
  /** The last frame. Undefined from a frame of another socket until the next snapshot. */
  #last;
  #dice;
  #reach;

  constructor(dice, reach) {
    this.#dice = dice;
    this.#reach = reach;
  }

  /** Has to be shown every frame, whole. */
  follow(frame) {
    const { kind, epoch, tick, number, motion, notes } = frame;
    if (kind === "schema") return;
    if (kind === "snapshot") this.#begin(notes.welcome.schema);
    const inTurn = kind === "snapshot" || number === this.#last?.number + 1;
    if (inTurn && motion) this.#followMotion(frame);
    if (inTurn) this.#followRecords(frame);
    this.#last = inTurn ? { epoch, tick, number } : undefined;
  }

  #begin({ entities }) {
    this.#lives.clear();
    this.#movingFields = entities.map(({ fields }) =>
      fields.flatMap((spec, field) => (moves(spec, scaleOf(spec)) ? field : [])),
    );
  }

  /** A step's code has no length, so only the step before it can say where the next begins. */
  #followMotion({ epoch, tick, motion }) {
    const ids = [...this.#lives.keys()].sort((a, b) => a - b);
    const bits = new BitReader(motion.subarray(0, -CHECK_BYTES), "bad_frame");
    let check = tick;
    for (let place = -1; !bits.isAtEnd; ) {
      place += bits.gamma();
      const life = this.#lives.get(ids[place]);
      const before = life.step?.epoch === epoch && life.step.tick === tick - 1 ? life.step.differences : [];
      const differences = [];
      for (const field of this.#movingFields[new ByteReader(life.spawn).varint()]) {
        if (before[field]) differences[field] = before[field] + fromZigzag(bits.gamma() - 1);
      }
      for (let field = -1, gap = bits.gamma(); gap > 1; gap = bits.gamma()) {
        field += gap - 1;
        differences[field] = fromZigzag(bits.gamma());
      }
      Object.assign(life, { version: tick, step: { epoch, tick, differences } });
      check = checkWith(check, ids[place], life.generation);
    }
    assert.equal(
      check,
      new ByteReader(motion.subarray(-CHECK_BYTES)).u32() | 0,
      "RP4: a motion section is out of step",
    );
    this.#reach("motion section");
  }

  #followRecords({ tick, records: bytes }) {
    if (!bytes) return;
    const { despawns, records } = split(bytes);
    for (const { id } of despawns) this.#lives.delete(id);
    for (const { id, generation, kind, rest } of records) {
      if (kind === SPAWN) {
        this.#lives.set(id, { generation, version: tick, spawn: rest });
        continue;
      }
      const life = this.#lives.get(id);
      const ticksBack = kind === STEP ? 1 : new ByteReader(rest).varint();
      // A record that many are sent names no baseline.
      if (ticksBack === 0) this.#reach("shared section");
      else assert.equal(tick - ticksBack, life.version, "RP4: a delta builds on a version that was not the last sent");
      life.version = tick;
    }
  }

  /** Adds to the frame that was last followed a record about the life before some entity's present one, if it can. */
  slipInto(bytes) {
    const frame = decodeWire2Frame(bytes);
    const untouched = [...this.#lives].filter(([, life]) => life.generation > 1 && life.version < frame.tick);
    if (!this.#last || untouched.length === 0) return bytes;
    const section = split(frame.records ?? Uint8Array.of(0));
    const [id, { generation, version, spawn }] = this.#dice.pick(untouched);
    const late = { id, generation: generation - 1 };
    // Nothing about the delta is wrong but its generation.
    const delta = { ...late, kind: DIFF, rest: varints(frame.tick - version, 0b1, 2) };
    const record = this.#dice.pick([delta, delta, { ...late, kind: SPAWN, rest: spawn }, undefined]);
    if (record) section.records.push(record);
    else section.despawns.push({ ...late, reason: DESTROYED });
    return new Uint8Array(encodeFrame({ ...frame, records: join(section) }));
  }
}

function varints(...numbers) {
  const writer = new ByteWriter();
  for (const number of numbers) writer.varint(number);
  return writer.finish();
}

function split(bytes) {
  const reader = new ByteReader(bytes);
  const readDespawn = () => ({ id: reader.varint(), generation: reader.varint(), reason: reader.u8() });
  const despawns = Array.from({ length: reader.varint() }, readDespawn);
  const records = [];
  for (let id = -1; reader.remaining > 0; ) {
    id += reader.varint() + 1;
    const head = reader.varint();
    const [kind, start] = [head % KINDS, reader.offset];
    skipRecord(reader, kind);
    records.push({ id, generation: (head - kind) / KINDS, kind, rest: bytes.slice(start, reader.offset) });
  }
  return { despawns, records };
}

function skipRecord(reader, kind) {
  if (kind !== STEP) reader.varint();
  if (kind === SET) reader.u8();
  if (kind === SET || kind === SPAWN) return void reader.bytes();
  const body = new BodyReader();
  for (body.begin(reader); body.next(reader) >= 0; ) reader.zigzag();
}

function join({ despawns, records }) {
  const writer = new ByteWriter();
  writer.raw(varints(despawns.length, ...despawns.flatMap(({ id, generation, reason }) => [id, generation, reason])));
  let previous = -1;
  for (const { id, generation, kind, rest } of records.toSorted((a, b) => a.id - b.id)) {
    writer.raw(varints(id - previous - 1, generation * KINDS + kind));
    writer.raw(rest);
    previous = id;
  }
  return writer.finish();
}
