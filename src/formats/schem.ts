import { ByteReader } from "../base/bytes.ts";
import { type RoomError, show } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { Material, Model } from "../voxel/types.ts";
import { blockMaterial, blockName } from "./blocks.ts";
import { corrupt, empty, type FileBytes, fileBytes, tooLarge, unsupported } from "./file.ts";
import { type NbtCompound, readNbt, type Wanted } from "./nbt.ts";
import { foreign, isSchem, LEVEL_DAT, TO_SCHEM } from "./other-formats.ts";

const BLOCKS: Wanted = { Palette: { "*": {} }, BlockData: {}, Data: {} };
const SCHEMATIC: Wanted = { Version: {}, Width: {}, Height: {}, Length: {}, Blocks: BLOCKS, ...BLOCKS };
/** `Regions` and `blocks` only tell other formats apart. */
const ROOT: Wanted = { Schematic: SCHEMATIC, ...SCHEMATIC, Regions: {}, blocks: {} };

/** By palette id. Air is null. */
type Palette = (Material | null | undefined)[];

class BlockData extends ByteReader {
  override fail(): never {
    throw corrupt("its block data does not fill its size");
  }
}

function otherFormat(kind: string): RoomError {
  return unsupported(`${kind}, ${TO_SCHEM}`);
}

function findSchematic(root: NbtCompound): NbtCompound {
  const nested = root.get("Schematic");
  const schematic = nested instanceof Map ? nested : root;
  if (root.has("Regions")) throw otherFormat("a Litematica .litematic");
  if (root.has("blocks")) throw otherFormat("a Minecraft structure (.nbt)");
  if (schematic.get("Blocks") instanceof Uint8Array) throw otherFormat("a legacy MCEdit .schematic");
  if (!schematic.has("Width") && root.get("Data") instanceof Map) throw unsupported(LEVEL_DAT);
  if (!schematic.has("Width")) throw otherFormat("some other NBT data");
  const version = schematic.get("Version") ?? 1;
  if (version !== 1 && version !== 2 && version !== 3) {
    throw unsupported(`a Sponge schematic of version ${show(version)}: save it as version 1, 2 or 3`);
  }
  return schematic;
}

function extent(schematic: NbtCompound, name: string): number {
  const cells = schematic.get(name);
  if (typeof cells !== "number" || cells < 0) throw corrupt(`its ${name} is missing or negative`);
  if (cells === 0) throw empty(`its ${name} is 0`);
  return cells;
}

function readPalette(states: NbtCompound): Palette {
  const byName = new Map<string, Material | null>();
  const palette: Palette = [];
  for (const [state, id] of states) {
    if (typeof id !== "number" || id < 0) throw corrupt(`its palette gives ${show(state)} no valid id`);
    const name = blockName(state);
    if (!byName.has(name)) byName.set(name, blockMaterial(name));
    const material = byName.get(name);
    if (palette[id] !== undefined && palette[id] !== material) throw corrupt(`its palette uses the id ${id} twice`);
    palette[id] = material;
  }
  return palette;
}

function visitCells(size: Model["size"], data: Uint8Array, palette: Palette, visit: Parameters<Model["forEach"]>[0]) {
  const [width, height, length] = size;
  const reader = new BlockData(data);
  for (let y = 0; y < height; y++) {
    for (let z = 0; z < length; z++) {
      for (let x = 0; x < width; x++) {
        const id = reader.varint();
        const material = palette[id];
        if (material) visit(x, y, z, material);
        else if (material === undefined) throw corrupt(`the block at ${x},${y},${z} has id ${id}, not in its palette`);
      }
    }
  }
  // A writer may leave the unused end of its buffer in, but anything else means that the size is wrong.
  if (reader.raw(reader.remaining).some((byte) => byte !== 0)) throw corrupt("its block data overruns its size");
}

/** Reads a Sponge schematic of version 1, 2 or 3. Each kind of block is one material, whatever its state. */
export async function readSchem(bytes: FileBytes): Promise<Model> {
  const file = fileBytes(bytes);
  if (!isSchem(file)) throw foreign(file, "a Sponge schematic");
  const schematic = findSchematic(await readNbt(file, ROOT));
  const size: Model["size"] = [extent(schematic, "Width"), extent(schematic, "Height"), extent(schematic, "Length")];
  if (size[0] * size[1] * size[2] > LIMITS.importCells) {
    throw tooLarge(`${size.join("×")} is over ${LIMITS.importCells} cells`);
  }
  const container = schematic.get("Blocks");
  const blocks = container instanceof Map ? container : schematic;
  const data = blocks.get("BlockData") ?? blocks.get("Data");
  const states = blocks.get("Palette");
  if (!(data instanceof Uint8Array)) throw states ? corrupt("it has no block data") : empty("it has no blocks");
  if (!(states instanceof Map))
    throw unsupported("a schematic with no Palette, so its blocks have no names: save it again");

  const palette = readPalette(states);
  const used = new Set<Material>();
  let count = 0;
  visitCells(size, data, palette, (_x, _y, _z, material) => {
    used.add(material);
    count++;
  });
  if (count === 0) throw empty("every block is air");
  return { size, count, materials: [...used], forEach: (visit) => visitCells(size, data, palette, visit) };
}
