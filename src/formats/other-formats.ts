// Names the files that people bring and Edgeroom does not import, so that an error can say what to do with each.
import type { RoomError } from "../base/errors.ts";
import { isGzip, isVox, mayBeSchem, unsupported, viewOf } from "./file.ts";

/** How much of a file's start tells its format. */
export const SIGNATURE_BYTES = 64;

const TO_VOX = "so export or convert it to MagicaVoxel .vox";
export const TO_SCHEM = "so convert it to a Sponge .schem, with WorldEdit or Amulet for example";
const UNPACK = "so unpack it first";
const VOXELIZE = "which holds a mesh and no voxels, so voxelize it and save that as MagicaVoxel .vox";
const FROM_WORLD = "so select the part that you want in WorldEdit or Amulet, and save that as a Sponge .schem";
export const LEVEL_DAT = `a Minecraft world's level.dat, which holds no blocks, ${FROM_WORLD}`;

/** Each pattern is matched against the first bytes in hex if it is a string, and else against them as letters. */
const SIGNATURES: readonly [RegExp | string, string][] = [
  [/^ERBK/, "an Edgeroom backup, so load it with `edgeroom restore`"],
  [/^version https:\/\/git-lfs/, "a Git LFS pointer, so run `git lfs pull`"],
  [/^(\xef\xbb\xbf)?\s*<(!doctype|html)/i, "a web page, so download the file itself"],
  [/^PK/, `a zip archive, as a .mcworld is too, ${UNPACK}`],
  [/^Rar!/, `a RAR archive, ${UNPACK}`],
  [/^7z\xbc\xaf/, `a 7-Zip archive, ${UNPACK}`],
  [/^(\xfd7zXZ|BZh\d1AY|\(\xb5\/\xfd)/, `compressed with xz, bzip2 or Zstandard, ${UNPACK}`],
  [/^.PNG/, `a PNG image, ${TO_VOX}`],
  [/^(\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s, "a JPEG, GIF or WebP picture, so download the model that it shows"],
  // A version, then four flags of four bytes each.
  ["01010000(0[01]000000){4}", `a Qubicle .qb file, ${TO_VOX}`],
  [/^QB 2/, `a Qubicle .qbt file, ${TO_VOX}`],
  [/^QBCL/, `a Qubicle .qbcl project, ${TO_VOX}`],
  [/^Qubicle Exchange Format/, `a Qubicle .qef file, ${TO_VOX}`],
  [/^GOX /, `a Goxel file, ${TO_VOX}`],
  [/^Kvxl/, `a SLAB6 .kv6 file, ${TO_VOX}`],
  [/^#binvox/, `a .binvox file, ${TO_VOX}`],
  [/^VX[MR][\dA-C]/, `a VoxEdit .vxm or .vxr file, ${TO_VOX}`],
  [/^VENG/, `a vengi scene, ${TO_VOX}`],
  [/^MTSM/, `a Luanti (Minetest) .mts schematic, ${TO_VOX}`],
  ["0ae5bb36", `an Axiom .bp blueprint, ${TO_SCHEM}`],
  // A nameless root, and a first tag whose name has its length's low byte first. Java Edition has the high byte first.
  ["0a00000[1-9a-c](?!00)..00", `little-endian NBT, such as a Bedrock .mcstructure, ${TO_SCHEM}`],
  ["0[89a]000000.{8}0a0000", LEVEL_DAT],
  [/^glTF/, `a glTF .glb file, ${VOXELIZE}`],
  [/^(Kaydara FBX|; FBX)/, `an FBX file, ${VOXELIZE}`],
  [/^BLENDER/, `a Blender file, ${VOXELIZE}`],
  [/^ply\r?\n/, `a PLY file, ${VOXELIZE}`],
  [/^solid\s/, `an STL file, ${VOXELIZE}`],
  [/^(# (Blender|MagicaVoxel)|(#.*\r?\n)*(mtllib \S|o \S|v +-?\d))/, `a Wavefront .obj file, ${VOXELIZE}`],
  [/^(\xef\xbb\xbf)?\s*\{\s*"/, `JSON, such as a .gltf or a Blockbench model, ${TO_VOX}`],
];

/** The formats that have no signature, and are known by sizes that add up. */
const LAYOUTS: readonly [(word: (index: number) => number, bytes: Uint8Array) => boolean, string][] = [
  // Three sizes, a byte for each cell, and a palette.
  [
    (word, { length }) => length === 12 + word(0) * word(1) * word(2) + 768,
    `a SLAB6 (Voxlap) .vox file, which only shares the extension, ${TO_VOX}`,
  ],
  // A length, three sizes and a pivot, and then the offset at which two tables of offsets end.
  [
    (word) => word(1) > 0 && word(7) === (word(1) + 1) * 4 + word(1) * (word(2) + 1) * 2,
    `a Build engine .kvx file, ${TO_VOX}`,
  ],
  // Whole sectors of 4 KiB: two of tables, and then a chunk's length and the start of its zlib stream.
  [
    (_, bytes) => bytes.length % 4096 === 0 && bytes[0] === 0 && bytes[8196] === 2 && bytes[8197] === 0x78,
    `a Minecraft world's region (.mca), ${FROM_WORLD}`,
  ],
];

/** What a file is and what to do with it, if it starts as a format that is known and not imported. */
export function formatBySignature(start: Uint8Array): string | undefined {
  const bytes = Array.from(start.subarray(0, SIGNATURE_BYTES));
  const letters = String.fromCharCode(...bytes);
  const hex = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return SIGNATURES.find(([pattern]) =>
    typeof pattern === "string" ? new RegExp(`^${pattern}`).test(hex) : pattern.test(letters),
  )?.[1];
}

/** The same for a whole file, which also tells the formats that have no signature. */
function otherFormat(file: Uint8Array): string | undefined {
  const word = (index: number) => (index * 4 + 4 <= file.length ? viewOf(file).getUint32(index * 4, true) : Number.NaN);
  return formatBySignature(file) ?? LAYOUTS.find(([fits]) => fits(word, file))?.[1];
}

/** The error for a file that is not what its reader `expected`. */
export function foreign(file: Uint8Array, expected: string): RoomError {
  let kind = isVox(file) ? "a MagicaVoxel .vox file, which readVox reads" : otherFormat(file);
  if (mayBeSchem(file)) kind ??= "gzip or NBT data, perhaps a schematic for readSchem";
  const unknown = "its first bytes (the magic) do not match, so export or convert it to one";
  return unsupported(`not ${expected}: ${kind ? `it is ${kind}` : unknown}`);
}

/** Bare NBT starts with only two telling bytes, which other formats can have too. */
export function isSchem(file: Uint8Array): boolean {
  return isGzip(file) || (mayBeSchem(file) && otherFormat(file) === undefined);
}
