import * as fc from "fast-check";
import { expect, test } from "vitest";
import { packBriefly } from "../../src/base/msgpack.ts";
import { unpackPlain } from "../../src/base/msgpack-reader.ts";
import { unpack } from "../../src/base/unpack.ts";

function attempt(read, bytes) {
  try {
    return { value: read(bytes, "bad_frame") };
  } catch (error) {
    return { refused: error.code };
  }
}

const expectSameReading = (bytes) => void expect(attempt(unpackPlain, bytes)).toEqual(attempt(unpack, bytes));

test("a client reads whatever a room packs as msgpackr does, and refuses it when it is cut short", async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, true, false, -33, -129, -32_769, 2 ** 32 - 1, "é".repeat(40_000), Array(70_000).fill(0)),
      fc.integer(),
      fc.double(),
      fc.string({ unit: "grapheme", maxLength: 40 }),
      fc.string({ maxLength: 40 }),
      fc.uint8Array({ maxLength: 300, size: "max" }),
      fc.array(tie("value"), { maxLength: 18, size: "max" }),
      fc.dictionary(fc.string({ maxLength: 6 }), tie("value"), { maxKeys: 18, size: "max", noNullPrototype: true }),
    ),
  }));
  const readsBack = (given) => {
    const bytes = new Uint8Array(packBriefly(given));
    expectSameReading(bytes);
    expect(attempt(unpackPlain, bytes.subarray(0, -1))).toEqual({ refused: "bad_frame" });
  };
  await fc.assert(fc.property(value, readsBack), { seed: 1, numRuns: 60 });
});

test("every tag is read or refused as msgpackr does, whatever follows it", () => {
  for (let tag = 0; tag < 256; tag++) {
    for (const filler of [0x00, 0x01, 0x7f, 0xc0, 0xff]) {
      const isText = tag >> 5 === 5;
      // msgpackr makes other things of text that is not UTF-8 than a browser does, and no room writes any.
      if (isText && filler >= 0x80) continue;
      for (const length of [0, 1, 2, 4, 8]) expectSameReading(Uint8Array.of(tag, ...Array(length).fill(filler)));
    }
  }
});

test("a frame cannot set a prototype, nest without end, or claim more items than it has", () => {
  const polluting = Uint8Array.of(0x81, 0xa9, ...new TextEncoder().encode("__proto__"), 0x80);
  expect(Object.getPrototypeOf(unpackPlain(polluting, "bad_frame"))).toBe(Object.prototype);
  expect(() => unpackPlain(new Uint8Array(100_000).fill(0x91), "bad_frame")).toThrow("nested too deeply");
  expect(() => unpackPlain(Uint8Array.of(0xdd, 0xff, 0xff, 0xff, 0xff), "bad_frame")).toThrow("ends too early");
});
