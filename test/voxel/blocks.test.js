import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ByteReader, ByteWriter } from "../../src/base/bytes.ts";
import { Block } from "../../src/voxel/block.ts";
import { readBlock, readPatch, writeBlock, writePatch } from "../../src/voxel/block-codec.ts";
import { chunkAt, chunkKey } from "../../src/voxel/keys.ts";
import { coded, holdsFor } from "./worlds.js";

const striped = (ids) => Uint16Array.from({ length: 4096 }, (_, i) => i % ids);
const same = (block, cells) => cells.every((id, index) => block.get(index) === id);

function encoded(write, ...blocks) {
  const writer = new ByteWriter();
  write(writer, ...blocks);
  return writer.finish();
}

/** Runs of ids, from a few long ones to pure noise. */
const someCells = fc
  .tuple(fc.constantFrom(1, 2, 3, 5, 17, 300, 65_536), fc.constantFrom(1, 7, 500), fc.integer({ min: 1, max: 2 ** 30 }))
  .map(([ids, run, seed]) => {
    let state = seed;
    return Uint16Array.from({ length: 4096 }, (_, i) => {
      if (i % run === 0) state = (state * 48_271) % 2_147_483_647;
      return state % ids;
    });
  });

test("VX1 four materials take 2 bits a cell, a fifth repacks, and removing it cleans the palette", () => {
  const four = Block.from(striped(4));
  expect(four.bits).toBe(2);
  const draft = four.draft();
  draft.set(9, 77);
  const five = draft.publish();
  expect([five.bits, five.get(9), four.get(9)]).toEqual([4, 77, 1]);
  const again = five.draft();
  again.set(9, 1);
  expect(again.publish().bits).toBe(2);
  expect(same(again, striped(4))).toBe(true);
});

test("VX1 a block goes from uniform through every width to raw, and back", () => {
  const block = Block.uniform(0).draft();
  const widths = new Set([block.bits]);
  for (let id = 1; id <= 300; id++) {
    block.set(id, id);
    widths.add(block.bits);
  }
  expect([...widths]).toEqual([0, 1, 2, 4, 8, 16]);
  for (let id = 1; id <= 300; id++) block.set(id, 0);
  expect(block.publish()).toBe(Block.uniform(0));
});

test("VX1 an unused palette entry is reused before the block widens", () => {
  const cells = striped(3);
  cells[0] = 3;
  const block = Block.from(cells).draft();
  block.set(0, 0);
  block.set(5, 900);
  expect([block.bits, block.get(5)]).toEqual([2, 900]);
});

test("VX1 a block equals a plain array under any writes, and publishes at its narrowest", async () => {
  const write = fc.tuple(fc.nat(4095), fc.constantFrom(1, 1, 40, 4096), fc.nat(20));
  await holdsFor(150, someCells, fc.array(write, { maxLength: 40, size: "max" }), (start, writes) => {
    const cells = start.slice();
    const original = Block.from(cells);
    const draft = original.draft();
    for (const [at, count, id] of writes) {
      for (let i = 0; i < count; i++) {
        cells[(at + i) % 4096] = id;
        draft.set((at + i) % 4096, id);
      }
    }
    expect(same(draft, cells)).toBe(true);
    const published = draft.publish();
    expect(same(published, cells) && same(original, start)).toBe(true);
    expect(published.bits).toBe([0, 1, 2, 4, 8, 16].find((bits) => 2 ** bits >= new Set(cells).size));
  });
});

test("blocks and patches read back as they were written", async () => {
  await holdsFor(150, someCells, someCells, fc.nat(4095), fc.nat(4096), (before, other, at, count) => {
    const after = before.slice();
    after.set(other.subarray(at, at + count), at);
    const [old, next] = [Block.from(before), Block.from(after)];
    const whole = encoded(writeBlock, next);
    expect(same(readBlock(new ByteReader(whole), 65_536), after)).toBe(true);
    for (const base of [old, undefined]) {
      const reader = new ByteReader(encoded(writePatch, base, next));
      expect(same(readPatch(reader, base, 65_536), after)).toBe(true);
      expect(reader.remaining).toBe(0);
      expect(reader.offset).toBeLessThanOrEqual(whole.length + 1);
    }
    expect(same(old, before)).toBe(true);
  });
});

test("the byte layouts are the documented ones", () => {
  const ground = new Uint16Array(4096).fill(5, 0, 256);
  expect([...encoded(writeBlock, Block.uniform(5))]).toEqual([1, 5]);
  expect([...encoded(writeBlock, Block.from(ground))]).toEqual([2, 5, 0, 0, 0xfe, 0x09, 0xff, 0x95, 0x01]);
  const dug = Block.from(ground.with(1, 9));
  expect([...encoded(writePatch, Block.from(ground), dug)]).toEqual([1, 1, 9, 0, 3, 0xf4, 0x7f]);
});

test("damaged bytes give a block of known materials or the reader's error, and nothing else", async () => {
  await holdsFor(400, someCells, fc.nat(), fc.nat(255), fc.boolean(), (cells, at, byte, cut) => {
    const before = Block.from(cells.map((id) => id % 5));
    const bytes = encoded(writePatch, before, Block.from(cells.map((id, i) => (i % 9 ? id : id + 1) % 5)));
    const damaged = cut ? bytes.subarray(0, at % bytes.length) : bytes.with(at % bytes.length, byte);
    const result = new Uint16Array(4096);
    try {
      readPatch(new ByteReader(damaged, "bad_frame"), before, 5).readInto(result);
    } catch (error) {
      expect(error).toEqual(coded("bad_frame"));
      return;
    }
    expect(cut).toBe(false);
    expect(Math.max(...result)).toBeLessThan(5);
  });
});

test("every chunk has one safe key, negative zero included", async () => {
  expect(chunkKey(-0, -0, -0)).toBe(chunkKey(0, 0, 0));
  const coordinate = fc.integer({ min: -65_536, max: 65_536 });
  await holdsFor(500, fc.tuple(coordinate, coordinate, coordinate), (chunk) => {
    const key = chunkKey(...chunk);
    expect(Number.isSafeInteger(key) && key >= 0).toBe(true);
    expect(chunkAt(key)).toEqual(chunk);
  });
});
