import { Packr } from "msgpackr";

export { unpack } from "./unpack.ts";

const packr = new Packr({
  useRecords: false,
  structuredClone: false,
  variableMapSize: true,
  encodeUndefinedAsNil: true,
});

/** Packs plain MessagePack into a buffer that every encoder shares: send or copy the result at once. */
export function packBriefly(value: unknown): Uint8Array {
  return packr.pack(value);
}

/** Packs plain MessagePack into bytes of their own. */
export function pack(value: unknown): Uint8Array {
  return new Uint8Array(packr.pack(value));
}
