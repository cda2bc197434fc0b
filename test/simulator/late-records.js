// Slips records about earlier lives into honest frames. A frame that comes late is stopped by its number, so only a
// late record in a current frame reaches the replica's generation checks (RP3, RP4).
import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { DESTROYED } from "../../src/protocol/frames.ts";
import { encodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { BodyReader, DIFF, KINDS, SET, SPAWN, STEP } from "../../src/protocol/wire-1/records.ts";
import { decodeWire2Frame } from "../../src/protocol/wire-2/frames.ts";

export class LateRecords {
  /** By id, the life that the client was last sent: `{ generation, version, spawn }`. */
  #lives = new Map();
  #dice;

  constructor(dice) {
    this.#dice = dice;
  }

  /** Has to be shown every frame. With `wanted`, it adds a record about the life before some entity's present one. */
  pass(bytes, wanted) {
    const frame = decodeWire2Frame(bytes);
    // What a piece says of a life goes unseen, so nothing more is known of any.
    if (frame.kind === "piece") this.#lives.clear();
    if (frame.kind === "schema" || frame.kind === "piece") return bytes;
    const section = split(frame.records ?? Uint8Array.of(0));
    this.#follow(frame, section);
    const untouched = [...this.#lives].filter(
      ([, life]) => life.spawn && life.generation > 1 && life.version < frame.tick,
    );
    if (!wanted || untouched.length === 0) return bytes;
    const [id, { generation, version, spawn }] = this.#dice.pick(untouched);
    const late = { id, generation: generation - 1 };
    // Unless the entity has moved since its last record, nothing about the delta is wrong but its generation.
    const delta = { ...late, kind: DIFF, rest: varints(frame.tick - version, 0b1, 2) };
    const record = this.#dice.pick([delta, delta, { ...late, kind: SPAWN, rest: spawn }, undefined]);
    if (record) section.records.push(record);
    else section.despawns.push({ ...late, reason: DESTROYED });
    return new Uint8Array(encodeFrame({ ...frame, records: join(section) }));
  }

  #follow({ kind, tick }, { despawns, records }) {
    if (kind === "snapshot") this.#lives.clear();
    for (const { id } of despawns) this.#lives.delete(id);
    for (const { id, generation, kind, rest } of records) {
      this.#lives.set(id, { generation, version: tick, spawn: kind === SPAWN ? rest : this.#lives.get(id)?.spawn });
    }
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
