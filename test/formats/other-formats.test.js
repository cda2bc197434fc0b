import { gzipSync } from "node:zlib";
import { readSchem, readVox } from "edgeroom/formats";
import { expect, test } from "vitest";
import { nbt, schem } from "./files.js";

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const letters = (text) => Buffer.from(text, "latin1");
/** A little-endian root whose first tag has this type and name. */
const bedrock = (type, name) =>
  Buffer.concat([Buffer.of(10, 0, 0, type, name.length, 0), letters(name), words(3, 1, 1)]);
const region = Buffer.alloc(3 * 4096);
region.set([0, 0, 0, 9, 2, 0x78], 8192);

test.each([
  ["a .qb", words(0x0101, 0, 1, 1, 0, 1), /Qubicle \.qb file, so export/],
  ["a .qbt", letters("QB 2\x01\x00"), /Qubicle \.qbt/],
  ["a .qef", letters("Qubicle Exchange Format\r\nVersion 0.2"), /Qubicle \.qef/],
  ["a backup", letters("ERBK\x02\x01\x00\x00\x00"), /Edgeroom backup, so load it with `edgeroom restore`/],
  ["a .mcstructure that starts with format_version", bedrock(3, "format_version"), /Bedrock \.mcstructure, so convert/],
  ["a .mcstructure that starts with size", bedrock(9, "size"), /Bedrock \.mcstructure, so convert/],
  ["a .mcstructure that starts with structure", bedrock(10, "structure"), /Bedrock \.mcstructure, so convert/],
  ["Bedrock's level.dat", Buffer.concat([words(10, 26), bedrock(8, "LevelName")]), /level\.dat.*WorldEdit/],
  ["a region", region, /region \(\.mca\).*WorldEdit/],
  ["a SLAB6 .vox that starts as NBT does", Buffer.concat([words(10, 1, 1), Buffer.alloc(778)]), /SLAB6/],
  ["a .kvx", words(100, 2, 3, 4, 0, 0, 0, 28), /\.kvx/],
  ["a .binvox", letters("#binvox 1\ndim 32 32 32"), /\.binvox/],
  ["a .vxm", letters("VXMC\x10\x00"), /VoxEdit/],
  ["an Axiom blueprint", letters("\x0a\xe5\xbb\x36\x00"), /Axiom/],
  ["a .glb", letters("glTF\x02\x00\x00\x00"), /glTF.*voxelize/],
  ["an .obj", letters("# a castle\r\nv -1.0 0.0 1.0\r\n"), /Wavefront.*voxelize/],
  ["a .bbmodel", letters('{"meta":{"format_version":"4.5"}}'), /Blockbench/],
  ["a RAR archive", letters("Rar!\x1a\x07"), /RAR archive, so unpack/],
  ["a file of no known kind", letters("a shopping list"), /export or convert it/],
])("both readers name %s, and say what to do", async (_, bytes, message) => {
  const named = { code: "unsupported_file", message: expect.stringMatching(message) };
  await expect(readVox(bytes)).rejects.toMatchObject(named);
  await expect(readSchem(bytes)).rejects.toMatchObject(named);
});

test.each([
  ["a .mcstructure", gzipSync(bedrock(9, "size")), /gzip.*Bedrock \.mcstructure/],
  ["a backup", gzipSync(letters("ERBK\x02")), /gzip.*Edgeroom backup/],
  ["Java's level.dat", schem({ Data: nbt.compound({ LevelName: nbt.string("Home") }) }, ""), /level\.dat/],
])("readSchem names %s inside gzip", async (_, bytes, message) => {
  await expect(readSchem(bytes)).rejects.toMatchObject({
    code: "unsupported_file",
    message: expect.stringMatching(message),
  });
});
