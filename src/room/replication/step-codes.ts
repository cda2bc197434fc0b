import { grown } from "../../base/arrays.ts";
import { type BitSink, CHUNK_BITS, shortGamma, writeGamma } from "../../base/bits.ts";
import { IntList } from "../../base/int-list.ts";
import { writeOthers, zigzagOf } from "../../protocol/wire-2/motion.ts";
import type { PublishedTable } from "./published.ts";

/** In place of a baseline, for an entity that has not stepped. No baseline is as high. */
const NO_STEP = 0xffffffff;

/** An error up to this size takes at most so many bits. */
const SHORT_ERROR = 15;
const SHORT_ERROR_BITS = 9;

/**
 * This tick's steps as the motion section has them, coded once for all the connections that saw the tick before. A code
 * is kept in chunks, each its bits under a leading one. Nearly all are one chunk, which is kept by id.
 */
export class StepCodes implements BitSink {
  /** By id, the lowest baseline that the step applies to. */
  baselines = new Uint32Array(0);
  /** By id, the code's only chunk; or if negative, the complement of the place in `chunks` of its first. */
  codes = new Int32Array(0);
  /** The chunks of the longer codes, each ended by a 0. */
  private readonly chunks = new IntList();
  private bits = 0;
  private count = 0;

  /** Begins a tick. `ids` are those that the last one changed. */
  open(slots: number, { items, count }: IntList): void {
    const known = this.baselines.length;
    if (known < slots) {
      this.baselines = grown(this.baselines, slots).fill(NO_STEP, known);
      this.codes = grown(this.codes, slots);
    }
    for (let i = 0; i < count; i++) this.baselines[items[i]] = NO_STEP;
    this.chunks.reset(this.chunks.count);
  }

  has(id: number): boolean {
    return this.baselines[id] !== NO_STEP;
  }

  /** Codes a row's step, from a difference for each field, which it overwrites. `priorAt` has to be up to date. */
  add(type: PublishedTable, row: number, tick: number, differences: Int32Array, first: number): void {
    const { movingFields, lastSteps } = type;
    const baseline = type.priorAt[row];
    const id = type.table.ids[row];
    if (baseline !== tick - 1) type.forgetStep(row);
    this.baselines[id] = baseline || 1;
    this.bits = this.count = 0;
    const start = this.chunks.count;
    // Most codes are a few short errors and an end, and are put together here without a branch on any value.
    let bits = 0;
    let count = 0;
    for (let i = 0, at = row * movingFields.length; i < movingFields.length; i++, at++) {
      const place = first + movingFields[i];
      const predicted = lastSteps[at];
      const difference = differences[place];
      const error = difference - predicted;
      const isPredicted = (predicted | (0 - predicted)) >> 31;
      lastSteps[at] = difference;
      differences[place] = difference & ~isPredicted;
      if (count + SHORT_ERROR_BITS <= CHUNK_BITS && ((error + SHORT_ERROR) & isPredicted) >>> 0 <= 2 * SHORT_ERROR) {
        const number = (1 + ((error << 1) ^ (error >> 31))) | 0;
        const zeros = 31 - Math.clz32(number);
        bits |= (shortGamma(number, zeros) & isPredicted) << count;
        count += (2 * zeros + 1) & isPredicted;
      } else if (isPredicted !== 0) {
        this.write(bits, count);
        bits = count = 0;
        writeGamma(this, 1 + zigzagOf(error));
      }
    }
    this.write(bits, count);
    writeOthers(this, differences, first, type.columns.length);
    this.codes[id] = this.chunks.count === start ? this.bits | (1 << this.count) : this.endLongCode(start);
  }

  write(bits: number, count: number): void {
    if (this.count + count > CHUNK_BITS) this.pushChunk();
    this.bits |= bits << this.count;
    this.count += count;
  }

  private pushChunk(): void {
    const { chunks } = this;
    chunks.reserve(chunks.count + 2);
    chunks.items[chunks.count++] = this.bits | (1 << this.count);
    this.bits = this.count = 0;
  }

  private endLongCode(start: number): number {
    this.pushChunk();
    this.chunks.items[this.chunks.count++] = 0;
    return ~start;
  }

  copyCode(code: number, sink: BitSink): void {
    const { items } = this.chunks;
    if (code >= 0) copyChunk(code, sink);
    else for (let at = ~code; items[at] !== 0; at++) copyChunk(items[at], sink);
  }
}

function copyChunk(chunk: number, sink: BitSink): void {
  const count = 31 - Math.clz32(chunk);
  sink.write(chunk ^ (1 << count), count);
}
