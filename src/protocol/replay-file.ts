// A replay is "ERRP", a version byte, sections, and the CRC-32 of all that as a little-endian u32. A section is a varint
// length and a MessagePack value. The first is the scene at the start, and each later one is a moment, oldest first.
import * as v from "valibot";
import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { crc32 } from "../base/checksum.ts";
import { isValues, type Values } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import { unpack } from "../base/unpack.ts";

/** "ERRP" */
const MAGIC = 0x50525245;
const VERSION = 1;
export const BAD_REPLAY = "bad_replay";

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const keyPart = v.pipe(count, v.ltValue(2 ** 32));
const positive = v.pipe(v.number(), v.finite(), v.gtValue(0));
const bytes = v.custom<Uint8Array>((value) => value instanceof Uint8Array);
const values = v.custom<Values>(isValues);
const point = v.strictTuple([v.number(), v.number(), v.number()]);
/** `fields` are recorded values, with `ownerId`, `team`, `$overlay` and `$attachment` where the entity has them. */
const entity = v.strictTuple([/* id */ keyPart, /* generation */ keyPart, /* type */ v.string(), /* fields */ values]);

const sceneShape = v.object({
  game: v.string(),
  startMs: count,
  endMs: count,
  tickMs: positive,
  /** The time that lies between two samples of a field that keeps changing. */
  sampleMs: positive,
  bounds: v.nullable(v.object({ min: point, max: point })),
  materials: v.array(v.looseObject({ name: v.string() })),
  /** Whether a chunk that is not listed is unknown. Otherwise it is air. */
  generated: v.boolean(),
  entities: v.array(entity),
  chunks: v.array(v.strictTuple([/* key */ count, /* a patch from no block */ bytes])),
});

const momentShape = v.object({
  atMs: count,
  spawned: v.optional(v.array(entity)),
  changed: v.optional(
    v.array(
      v.strictTuple([
        /* id */ count,
        /* new fields */ values,
        /* removed */ v.array(v.string()),
        /* jumped */ v.boolean(),
      ]),
    ),
  ),
  destroyed: v.optional(v.array(count)),
  chunks: v.optional(v.array(v.strictTuple([/* key */ count, /* patch */ bytes]))),
  /** Only with `allFields`: the cause, and the changes to rows and seats. */
  cause: v.optional(values),
  notes: v.optional(v.array(values)),
});

export type RecordedEntity = v.InferOutput<typeof entity>;
export type OpeningScene = v.InferOutput<typeof sceneShape>;
/** Its parts apply in this order: `destroyed`, `spawned`, `changed`, `chunks`. */
export type Moment = v.InferOutput<typeof momentShape>;

export function badReplay(problem: string): RoomError {
  return new RoomError(BAD_REPLAY, problem);
}

export function sealReplay(sections: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const writer = new ByteWriter(sections.reduce((sum, { length }) => sum + 5 + length, 9));
  writer.u32(MAGIC);
  writer.u8(VERSION);
  for (const section of sections) writer.bytes(section);
  writer.u32(crc32(writer.view()));
  return new Uint8Array(writer.view());
}

/** Throws unless these are the bytes of a whole replay that this release can read. */
export function checkReplay(file: Uint8Array): void {
  const reader = new ByteReader(file, BAD_REPLAY);
  if (file.length < 9 || reader.u32() !== MAGIC) throw badReplay("This is not an Edgeroom replay.");
  if (file.length > 2 * LIMITS.replayBytes)
    throw new RoomError("too_large", "The replay is larger than any that a room writes.");
  if (new ByteReader(file.subarray(-4)).u32() !== crc32(file.subarray(0, -4))) {
    throw badReplay("The replay is truncated or damaged: it fails its checksum.");
  }
  if (reader.u8() !== VERSION)
    throw new RoomError("newer_format", "The replay is from a later Edgeroom. Upgrade this one.");
}

export function readReplay(file: Uint8Array): { scene: OpeningScene; moments: Moment[] } {
  checkReplay(file);
  const reader = new ByteReader(file.subarray(5, -4), BAD_REPLAY);
  const read = <T>(shape: v.GenericSchema<unknown, T>): T => {
    const result = v.safeParse(shape, unpack(reader.bytes(), BAD_REPLAY), { abortEarly: true });
    if (result.success) return result.output;
    throw badReplay("The replay is malformed.");
  };
  const scene = read(sceneShape);
  const moments: Moment[] = [];
  while (reader.remaining > 0) moments.push(read(momentShape));
  const times = [scene.startMs, ...moments.map(({ atMs }) => atMs), scene.endMs];
  if (times.some((atMs, place) => atMs < times[place - 1])) throw badReplay("The replay's times go backwards.");
  return { scene, moments };
}
