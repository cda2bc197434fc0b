// Reads the section that protocol/wire-2/motion.ts lays out. As with records, all of it is checked before any is applied.
import { BitReader } from "../../base/bits.ts";
import { ByteReader } from "../../base/bytes.ts";
import type { Frame } from "../../protocol/frames.ts";
import { EntityRecord, fieldBit } from "../../protocol/wire-1/record-reader.ts";
import { CHECK_BYTES, checkWith, fromZigzag } from "../../protocol/wire-2/motion.ts";
import type { ReplicaEntities } from "./entities.ts";
import type { ReplicaEntity } from "./entity.ts";
import { checkDifferences, outOfStep } from "./record-checks.ts";

export class MotionReader {
  /** Counts the sections that have been applied. An entity that the last one had is marked with this. */
  private serial = 0;
  private last = { epoch: 0, tick: 0 };
  /** For each step of the section in hand. They are reused. */
  private readonly steps: EntityRecord[] = [];
  private readonly targets: ReplicaEntity[] = [];
  private readonly entities: ReplicaEntities;

  constructor(entities: ReplicaEntities) {
    this.entities = entities;
  }

  /** Returns the function that applies the section, which has to be called before anything else changes the entities. */
  check(motion: Uint8Array, { epoch, tick }: Frame): () => void {
    const { steps, targets } = this;
    const held = this.entities.inOrder;
    const stated = new ByteReader(motion.subarray(-CHECK_BYTES), "bad_frame").u32() | 0;
    const reader = new BitReader(motion.subarray(0, -CHECK_BYTES), "bad_frame");
    const predicting = epoch === this.last.epoch && tick === this.last.tick + 1 ? this.serial : -1;
    let [count, check] = [0, tick];
    for (let place = -1; !reader.isAtEnd; count++) {
      place += reader.gamma();
      if (place >= held.length) throw outOfStep("motion");
      const entity = held[place];
      if (entity.version >= tick) throw outOfStep("motion");
      if (count === steps.length) steps.push(new EntityRecord());
      readStep(reader, entity, entity.steppedIn === predicting, steps[count]);
      targets[count] = entity;
      check = checkWith(check, entity.id, entity.generation);
    }
    if (check !== stated) throw outOfStep("motion");
    return () => this.apply(count, epoch, tick);
  }

  private apply(count: number, epoch: number, tick: number): void {
    const { steps, targets, entities } = this;
    const serial = ++this.serial;
    this.last = { epoch, tick };
    for (let i = 0; i < count; i++) {
      const [step, entity] = [steps[i], targets[i]];
      const { differences } = step;
      const { movingFields, fields } = entity.type;
      const lastStep = entity.lastStep ?? new Array<number>(fields.length).fill(0);
      for (let at = 0; at < movingFields.length; at++) lastStep[movingFields[at]] = 0;
      for (let at = 0; at < step.count; at += 2) lastStep[differences[at]] = differences[at + 1];
      entity.lastStep = lastStep;
      entity.steppedIn = serial;
      step.version = tick;
      entities.update(entity, step, undefined);
    }
  }
}

function readStep(reader: BitReader, entity: ReplicaEntity, predicts: boolean, step: EntityRecord): void {
  const { lastStep, type } = entity;
  const { movingFields } = type;
  const { differences } = step;
  let [count, changed] = [0, 0];
  for (let i = 0; predicts && lastStep !== undefined && i < movingFields.length; i++) {
    const field = movingFields[i];
    const difference = lastStep[field] === 0 ? 0 : lastStep[field] + fromZigzag(reader.gamma() - 1);
    if (difference === 0) continue;
    differences[count++] = field;
    differences[count++] = difference;
    changed |= fieldBit(field);
  }
  for (let field = -1, gap = reader.gamma(); gap > 1; gap = reader.gamma()) {
    field += gap - 1;
    if (field >= type.fields.length || count >= 2 * type.fields.length) throw outOfStep("motion");
    differences[count++] = field;
    differences[count++] = fromZigzag(reader.gamma());
    changed |= fieldBit(field);
  }
  step.count = count;
  if ((changed & ~entity.addable) !== 0) checkDifferences(step, entity);
}
