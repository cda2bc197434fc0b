import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { decodeHeld, encodeHeld } from "../../src/protocol/held-chunks.ts";
import { BodyReader, BodyWriter } from "../../src/protocol/wire-1/records.ts";

const SAFE = Number.MAX_SAFE_INTEGER;
const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 });
const shifted = fc.tuple(fc.bigInt({ min: 0n, max: BigInt(SAFE) }), fc.integer({ min: 0, max: 53 }));
const count = shifted.map(([value, shift]) => Number(value >> BigInt(shift)));
const integer = fc.oneof(
  count,
  count.map((value) => 0 - value),
  fc.constantFrom(SAFE, -SAFE, 63, 64, -64, -65),
);

const leb128 = (value) => (value < 128n ? [Number(value)] : [Number(value & 127n) | 128, ...leb128(value >> 7n)]);

function written(write) {
  const writer = new ByteWriter(1);
  write(writer);
  return writer.finish();
}

test("varints and zigzags are plain LEB128, as big integers work it out", async () => {
  await check(count, integer, (unsigned, signed) => {
    expect([...written((writer) => writer.varint(unsigned))]).toEqual(leb128(BigInt(unsigned)));
    const doubled = BigInt(signed) * 2n;
    expect([...written((writer) => writer.zigzag(signed))]).toEqual(leb128(signed < 0 ? -doubled - 1n : doubled));
  });
});

test("any sequence of values reads back, and fails with the reader's code when it is cut short", async () => {
  const text = fc.constantFrom("", "é😀", "\uFEFFa", "long".repeat(50));
  const kinds = { varint: count, zigzag: integer, f64: fc.double(), string: text, bytes: fc.uint8Array() };
  const item = fc.oneof(...Object.entries(kinds).map(([kind, values]) => values.map((value) => [kind, value])));
  await check(fc.array(item, { minLength: 1 }), fc.nat(), (items, cut) => {
    const bytes = written((writer) => items.map(([kind, value]) => writer[kind](value)));
    const read = (reader) => items.map(([kind]) => [kind, reader[kind]()]);
    expect(read(new ByteReader(bytes))).toEqual(items);
    const short = new ByteReader(bytes.subarray(0, cut % bytes.length), "short");
    expect(() => read(short)).toThrow(expect.objectContaining({ code: "short" }));
  });
});

test("a sized body gives back its fields, whichever they are", async () => {
  await check(fc.array(fc.tuple(fc.integer({ min: 0, max: 64 }), integer), { maxLength: 90, size: "max" }), (pairs) => {
    const fields = [...new Map(pairs)].sort((a, b) => a[0] - b[0]);
    const bytes = written((writer) => {
      const [start, body] = [writer.beginSized(), new BodyWriter(writer)];
      body.begin();
      for (const [index, value] of fields) {
        body.field(index);
        writer.zigzag(value);
      }
      writer.endSized(start);
    });
    const [reader, body, found] = [new ByteReader(new ByteReader(bytes).bytes()), new BodyReader(), []];
    body.begin(reader);
    for (let index = body.next(reader); index >= 0; index = body.next(reader)) found.push([index, reader.zigzag()]);
    expect([found, reader.remaining]).toEqual([fields, 0]);
  });
});

test("held chunk versions read back", async () => {
  await check(fc.array(fc.tuple(count, count)), (pairs) => {
    expect(decodeHeld(encodeHeld(new Map(pairs)), "bad")).toEqual(new Map(pairs));
  });
});
