// Bits, lowest first, and the one code that they are used for. The gamma code of a number n ≥ 1 with k + 1 binary digits
// is k zeros, a one, and the k lower digits. So 1 takes one bit, 2 and 3 take three, and 4 to 7 take five.
import { grown, nextCapacity } from "./arrays.ts";
import { RoomError } from "./errors.ts";

/** The most bits that move at once, which with a part of a byte still fit in a small integer. */
export const CHUNK_BITS = 23;
/** The gamma code of anything below this is one chunk. */
const SHORT_GAMMA = 1 << 12;
const LONGEST_GAMMA_ZEROS = 33;

export interface BitSink {
  write(bits: number, count: number): void;
}

/** The code of a small number that has `zeros` digits after its first. */
export function shortGamma(number: number, zeros: number): number {
  return (((number ^ (1 << zeros)) << 1) | 1) << zeros;
}

export function writeGamma(sink: BitSink, number: number): void {
  if (number < SHORT_GAMMA) {
    const zeros = 31 - Math.clz32(number);
    sink.write(shortGamma(number, zeros), 2 * zeros + 1);
    return;
  }
  const zeros = number.toString(2).length - 1;
  const rest = number - 2 ** zeros;
  sink.write(0, zeros - 11);
  sink.write(1 << 11, 12);
  sink.write(rest % SHORT_GAMMA, 12);
  sink.write(Math.floor(rest / SHORT_GAMMA), zeros - 12);
}

/** Appends bits to a buffer that grows and is meant to be reused. */
export class BitWriter implements BitSink {
  private buffer = new Uint8Array(256);
  private data = new DataView(this.buffer.buffer);
  /** The last place with room for four bytes. */
  private lastStart = this.buffer.length - 4;
  private whole = 0;
  private pending = 0;
  private pendingCount = 0;

  /** In bytes. */
  get length(): number {
    return this.whole + ((this.pendingCount + 7) >> 3);
  }

  clear(): void {
    this.whole = this.pending = this.pendingCount = 0;
  }

  write(bits: number, count: number): void {
    const { whole } = this;
    if (whole > this.lastStart) this.grow();
    const pending = this.pending | (bits << this.pendingCount);
    const total = this.pendingCount + count;
    // All the bytes that it may reach are stored, which costs less than deciding how many it does.
    this.data.setInt32(whole, pending, true);
    this.whole = whole + (total >> 3);
    this.pending = pending >> (total & ~7);
    this.pendingCount = total & 7;
  }

  private grow(): void {
    this.buffer = grown(this.buffer, nextCapacity(2 * this.whole));
    this.data = new DataView(this.buffer.buffer);
    this.lastStart = this.buffer.length - 4;
  }

  /** Fills the last byte with zeros. */
  fillByte(): void {
    this.write(0, -this.pendingCount & 7);
  }

  /** The bytes are good until it is next written to. */
  view(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }
}

export class BitReader {
  private position = 0;
  private readonly end: number;
  private readonly bytes: Uint8Array;
  private readonly code: string;

  /** `code` is that of the error for bits that end too early. */
  constructor(bytes: Uint8Array, code: string) {
    this.bytes = bytes;
    this.end = bytes.length * 8;
    this.code = code;
  }

  /** Whether only the zeros that fill the last byte are left. Every gamma code has a one. */
  get isAtEnd(): boolean {
    return this.end - this.position < 8 && this.peek() === 0;
  }

  /** The next 24 bits or more, with zeros past the end. */
  private peek(): number {
    const { bytes, position } = this;
    const at = position >> 3;
    if (at + 4 <= bytes.length) {
      return (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >> (position & 7);
    }
    return bytes.subarray(at).reduceRight((bits, byte) => (bits << 8) | byte, 0) >> (position & 7);
  }

  /** `count` is at most `CHUNK_BITS`. */
  read(count: number): number {
    const bits = this.peek() & ((1 << count) - 1);
    this.skip(count);
    return bits;
  }

  gamma(): number {
    const bits = this.peek();
    if ((bits & (SHORT_GAMMA - 1)) === 0) return this.longGamma();
    const zeros = 31 - Math.clz32(bits & -bits);
    this.skip(2 * zeros + 1);
    return ((bits >> (zeros + 1)) & ((1 << zeros) - 1)) | (1 << zeros);
  }

  private longGamma(): number {
    let zeros = 0;
    while (this.read(1) === 0)
      if (++zeros > LONGEST_GAMMA_ZEROS) throw new RoomError(this.code, "A number is too long.");
    return 2 ** zeros + this.read(12) + this.read(zeros - 12) * SHORT_GAMMA;
  }

  private skip(count: number): void {
    this.position += count;
    if (this.position > this.end) throw new RoomError(this.code, "The bits end too early.");
  }
}
