import { gzipSync } from "node:zlib";
import { readSchem, readVox } from "edgeroom/formats";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dot, layer, material, nbt, palette, scene, schem, schemTags, shape, vox } from "./files.js";

const numRuns = Number(process.env.FUZZ_RUNS ?? 600);
const seed = Number(process.env.FUZZ_SEED ?? 1);

const word = fc.constantFrom(0, 1, 255, 256, 0xffff, 2 ** 24, 2 ** 31 - 1, -1, -(2 ** 31));
const patch = fc.oneof(
  fc.uint8Array({ maxLength: 4 }),
  fc.nat(12).map((small) => Uint8Array.of(small)),
  word.map((value) => new Uint8Array(Int32Array.of(value).buffer)),
  word.map((value) => new Uint8Array(Int32Array.of(value).buffer).reverse()),
);

/** Mostly overwrites, since an edit that moves the rest of the file is caught by the first length check. */
function mutationsOf(original) {
  const removed = fc.option(fc.nat(40), { freq: 8, nil: undefined });
  const edit = fc.tuple(fc.noBias(fc.nat(original.length)), patch, fc.nat(7), removed);
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) =>
    edits.reduce((bytes, [at, added, roll, count]) => {
      const end = at + (roll === 7 ? (count ?? bytes.length) : added.length);
      return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(end)]);
    }, original),
  );
}

const instances = [{ model: 0 }, { model: 1, layer: 0, frames: [{ _r: "17", _t: "10 -3 200", _f: "0" }] }];
const models = [dot(1), shape([2, 3, 5], [[1, 2, 4, 255]])];
const sceneFile = vox([...models, scene(instances), layer(0, { _hidden: "0" }), material(1, { _type: "_glass" })], 200);
const tags = (version) => schemTags([2, 1, 2], { air: 0, stone: 1, "water[level=0]": 200 }, [0, 1, 200, 1], version);

test.each([
  ["a .vox scene", readVox, mutationsOf(sceneFile)],
  ["a plain .vox", readVox, mutationsOf(vox([...models, palette({})]))],
  ["bare NBT", readSchem, mutationsOf(nbt.file({ Schematic: nbt.compound(tags(3)) }, ""))],
  ["NBT inside gzip", readSchem, mutationsOf(nbt.file(tags(2))).map((bytes) => gzipSync(bytes))],
  ["gzip itself", readSchem, mutationsOf(schem(tags(2)))],
])(
  "every mutation of %s gives a whole model or a RoomError",
  { timeout: 120_000 + numRuns * 20 },
  async (_, read, files) => {
    const outcomes = new Set();
    const property = fc.asyncProperty(files, async (bytes) => {
      const model = await read(bytes).catch((error) => {
        if (error.name !== "RoomError") throw error;
        outcomes.add(error.code);
      });
      if (!model) return;
      outcomes.add("read");
      let count = 0;
      model.forEach((x, y, z, material) => {
        expect([x, y, z].every((value, axis) => value >= 0 && value < model.size[axis])).toBe(true);
        expect(model.materials).toContain(material);
        count++;
      });
      expect(count).toBeGreaterThan(0);
      expect(model.count).toBe(count);
    });
    await fc.assert(property, { seed, numRuns });
    expect([...outcomes]).toEqual(expect.arrayContaining(["read", "corrupt_file", "truncated_file"]));
  },
);
