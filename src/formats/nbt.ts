import { LIMITS } from "../base/limits.ts";
import { corrupt, tooLarge, unsupported } from "./file.ts";
import { Inflater } from "./inflater.ts";
import { formatBySignature } from "./other-formats.ts";

/** Integers, byte arrays and compounds are read. A wanted tag of any other type is null. */
type NbtValue = number | Uint8Array | NbtCompound | null;
export type NbtCompound = Map<string, NbtValue>;

/** The tags to keep, by name, with what to keep inside each. `*` stands for every name. */
export interface Wanted {
  readonly [name: string]: Wanted;
}

const TAG = { end: 0, byte: 1, short: 2, int: 3, byteArray: 7, string: 8, list: 9, compound: 10 };
/** By tag type: the size of a number, and of an array's item. */
const NUMBER_BYTES = [0, 1, 2, 4, 8, 4, 8, 0, 0, 0, 0, 0, 0];
const ITEM_BYTES = [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 4, 8];
/** The most that a tag takes, arrays and children apart: a type, a name and a string. */
const TAG_BYTES = 1 + 2 * (2 + 0xffff);

/** An open compound or list. */
interface Level {
  /** For a list: the type of its items, and how many are left. */
  readonly itemType?: number;
  left: number;
  /** For a compound that is being kept. */
  readonly kept?: { readonly wanted: Wanted; readonly tags: NbtCompound };
}

const SKIPPED_COMPOUND: Level = { left: 0 };
const decoder = new TextDecoder();

class NbtReader {
  private readonly input: Inflater;
  private readonly open: Level[] = [];
  private keptTags = 0;
  /** The bytes of an array or a list of numbers, which the tag just read leaves to be streamed. */
  private runBytes = 0;
  private runTarget: Uint8Array | undefined;

  constructor(input: Inflater) {
    this.input = input;
  }

  async read(wanted: Wanted): Promise<NbtCompound> {
    const { input, open } = this;
    await input.fill(TAG_BYTES);
    const other = formatBySignature(input.ahead);
    if (other) throw unsupported(`not a Sponge schematic: it is gzip, and what it holds is ${other}`);
    if (input.u8() !== TAG.compound) {
      throw unsupported("not a Sponge schematic: it is gzip, but does not hold NBT, so unpack it first");
    }
    input.advance(input.u16());
    const tags: NbtCompound = new Map();
    open.push({ left: 0, kept: { wanted, tags } });
    for (let count = 0; open.length > 0; count++) {
      if (count > LIMITS.importTags) throw tooLarge(`it has over ${LIMITS.importTags} NBT tags`);
      if (open.length > LIMITS.importDepth) throw tooLarge(`its NBT is nested over ${LIMITS.importDepth} deep`);
      if (input.lacks(TAG_BYTES)) await input.fill(4 * TAG_BYTES);
      this.step(open[open.length - 1]);
      if (this.runBytes === 0) continue;
      if (this.runTarget || input.lacks(this.runBytes)) await input.run(this.runBytes, this.runTarget);
      else input.advance(this.runBytes);
      this.runBytes = 0;
      this.runTarget = undefined;
    }
    await input.drain();
    return tags;
  }

  /** Reads one tag of the innermost open level, or closes it. */
  private step(level: Level): void {
    const { input } = this;
    const type = level.itemType === undefined ? input.u8() : level.left-- > 0 ? level.itemType : TAG.end;
    if (type === TAG.end) {
      this.open.pop();
    } else if (level.kept) {
      const { wanted, tags } = level.kept;
      const name = decoder.decode(input.raw(input.u16()));
      const inner = Object.hasOwn(wanted, name) ? wanted[name] : wanted["*"];
      if (++this.keptTags > LIMITS.importNodes) throw tooLarge(`its palette has over ${LIMITS.importNodes} entries`);
      if (inner) tags.set(name, this.keep(type, inner));
      else this.skip(type);
    } else {
      if (level.itemType === undefined) input.advance(input.u16());
      this.skip(type);
    }
  }

  private keep(type: number, wanted: Wanted): NbtValue {
    if (type === TAG.byte) return this.input.u8();
    if (type === TAG.short) return this.input.u16();
    if (type === TAG.int) return this.input.i32();
    if (type === TAG.compound) {
      const tags: NbtCompound = new Map();
      this.open.push({ left: 0, kept: { wanted, tags } });
      return tags;
    }
    this.skip(type);
    if (type !== TAG.byteArray) return null;
    const bytes = new Uint8Array(this.runBytes);
    if (bytes.length > 0) this.runTarget = bytes;
    return bytes;
  }

  private skip(type: number): void {
    const { input } = this;
    if (NUMBER_BYTES[type]) input.advance(NUMBER_BYTES[type]);
    else if (ITEM_BYTES[type]) this.startRun(ITEM_BYTES[type]);
    else if (type === TAG.string) input.advance(input.u16());
    else if (type === TAG.compound) this.open.push(SKIPPED_COMPOUND);
    else if (type === TAG.list) this.skipList(input.u8());
    else throw corrupt(`its NBT has a tag of the unknown type ${type}`);
  }

  private skipList(itemType: number): void {
    if (NUMBER_BYTES[itemType]) this.startRun(NUMBER_BYTES[itemType]);
    else this.open.push({ itemType, left: this.input.i32() });
  }

  private startRun(itemBytes: number): void {
    const count = this.input.i32();
    if (count < 0) throw corrupt("an NBT array has a negative length");
    this.runBytes = count * itemBytes;
    this.input.expect(this.runBytes);
  }
}

/** Streams through Java Edition NBT, gzipped or bare, and holds on to nothing but the wanted tags. */
export async function readNbt(file: Uint8Array, wanted: Wanted): Promise<NbtCompound> {
  const input = new Inflater(file);
  try {
    return await new NbtReader(input).read(wanted);
  } finally {
    await input.close();
  }
}
