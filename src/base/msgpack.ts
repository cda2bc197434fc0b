import { Packr } from "msgpackr";
import { trusted } from "./data.ts";

const packr = new Packr({
  useRecords: false,
  structuredClone: false,
  variableMapSize: true,
  encodeUndefinedAsNil: true,
});

const FRESH_BYTES = 8192;
const KEPT_BYTES = 128 * 1024;

/** Packs plain MessagePack into a buffer that every encoder shares: send or copy the result at once. */
export function packBriefly(value: unknown): Uint8Array {
  const bytes = packr.pack(value);
  // The shared buffer would otherwise stay as large as the largest value ever packed. In Node it has to be a Buffer,
  // whose own `slice` does not copy.
  if (bytes.length > KEPT_BYTES) packr.useBuffer(trusted(Uint8Array.prototype.slice.call(bytes, 0, FRESH_BYTES)));
  return bytes;
}

/** Packs plain MessagePack into bytes of their own. */
export function pack(value: unknown): Uint8Array {
  return new Uint8Array(packBriefly(value));
}
