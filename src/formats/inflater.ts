import { joinBytes } from "../base/bytes.ts";
import { messageOf } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { corrupt, IMPORT_SIZE, isGzip, tooLarge, truncated, viewOf } from "./file.ts";

/** Deflate expands a thousandfold at most, so this bounds what one slice can become. */
const SLICE_BYTES = 8192;

function inflated(file: Uint8Array): ReadableStream<Uint8Array> {
  let at = 0;
  const slices = new ReadableStream<Uint8Array<ArrayBuffer>>({
    pull(controller) {
      if (at >= file.length) controller.close();
      else controller.enqueue(file.slice(at, at + SLICE_BYTES));
      at += SLICE_BYTES;
    },
  });
  return isGzip(file) ? slices.pipeThrough(new DecompressionStream("gzip")) : slices;
}

/** A window that slides over a file's inflated bytes. Reads are big-endian and synchronous, after `fill`. */
export class Inflater {
  private readonly reader: ReadableStreamDefaultReader<Uint8Array>;
  private window: Uint8Array = new Uint8Array(0);
  private view = viewOf(this.window);
  private at = 0;
  private total = 0;
  private ended = false;

  constructor(file: Uint8Array) {
    this.reader = inflated(file).getReader();
  }

  /** Whether `fill` is needed before reading this many bytes. Asking first spares an `await` for nearly every value. */
  lacks(count: number): boolean {
    return !this.ended && this.window.length - this.at < count;
  }

  /** Moves the window on, so that it holds at least `count` bytes or all that are left. */
  async fill(count: number): Promise<void> {
    const parts: Uint8Array[] = [this.window.subarray(this.at)];
    let length = parts[0].length;
    while (length < count && !this.ended) {
      const part = await this.next();
      parts.push(part);
      length += part.length;
    }
    this.window = joinBytes(parts);
    this.view = viewOf(this.window);
    this.at = 0;
  }

  /** What the window holds that has not been read yet. */
  get ahead(): Uint8Array {
    return this.window.subarray(this.at);
  }

  u8(): number {
    return this.window[this.advance(1)];
  }

  u16(): number {
    return this.view.getUint16(this.advance(2));
  }

  i32(): number {
    return this.view.getInt32(this.advance(4));
  }

  raw(count: number): Uint8Array {
    return this.window.subarray(this.advance(count), this.at);
  }

  /** Steps over bytes of the window, and gives where they start. */
  advance(count: number): number {
    if (this.at + count > this.window.length) throw truncated("in the middle of its NBT data");
    this.at += count;
    return this.at - count;
  }

  /** Refuses a run that would end past the limit, before any of it is inflated. */
  expect(count: number): void {
    if (this.total - (this.window.length - this.at) + count > LIMITS.importBytes) {
      throw tooLarge(`it inflates to over ${IMPORT_SIZE}`);
    }
  }

  /** Passes a run of any length, copying it if there is somewhere to put it. */
  async run(count: number, into?: Uint8Array): Promise<void> {
    for (let done = 0; done < count; ) {
      if (this.lacks(1)) await this.fill(1);
      const part = this.raw(Math.min(count - done, Math.max(1, this.window.length - this.at)));
      into?.set(part, done);
      done += part.length;
    }
  }

  /** Reads to the end, which is where gzip checks its checksum. */
  async drain(): Promise<void> {
    while (!this.ended) await this.next();
  }

  async close(): Promise<void> {
    // A stream that has failed rejects this with the error that was already thrown.
    await this.reader.cancel().catch(() => {});
  }

  private async next(): Promise<Uint8Array> {
    const { value } = await this.reader.read().catch((error: unknown) => {
      const cause = messageOf(error instanceof Error && error.cause ? error.cause : error);
      if (/unexpected end|truncated|incomplete/i.test(cause)) throw truncated("inside its gzip stream");
      throw corrupt(`its gzip stream does not inflate (${cause})`);
    });
    this.ended = !value;
    this.total += value?.length ?? 0;
    if (this.total > LIMITS.importBytes) throw tooLarge(`it inflates to over ${IMPORT_SIZE}`);
    return value ?? new Uint8Array(0);
  }
}
