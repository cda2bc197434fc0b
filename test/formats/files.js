// Builds small .vox and .schem files from the formats' layouts, sharing nothing with the readers or the writer.
import { gzipSync } from "node:zlib";

const ints = (...values) => Buffer.from(Int32Array.from(values).buffer);
const text = (value) => Buffer.concat([ints(value.length), Buffer.from(value)]);
const dict = (entries = {}) =>
  Buffer.concat([ints(Object.keys(entries).length), ...Object.entries(entries).flat().map(text)]);

export function chunk(id, ...parts) {
  const content = Buffer.concat(parts);
  return Buffer.concat([Buffer.from(id), ints(content.length, 0), content]);
}

export function vox(chunks, version = 150) {
  const body = Buffer.concat(chunks);
  return Buffer.concat([Buffer.from("VOX "), ints(version), Buffer.from("MAIN"), ints(0, body.length), body]);
}

export const shape = (size, voxels) =>
  Buffer.concat([chunk("SIZE", ints(...size)), chunk("XYZI", ints(voxels.length), Buffer.from(voxels.flat()))]);
export const dot = (index) => shape([1, 1, 1], [[0, 0, 0, index]]);
export const transform = (id, child, { frames = [{}], layer = -1, attributes } = {}) =>
  chunk("nTRN", ints(id), dict(attributes), ints(child, -1, layer, frames.length), ...frames.map(dict));
export const group = (id, children) => chunk("nGRP", ints(id), dict(), ints(children.length, ...children));
export const shapeNode = (id, model) => chunk("nSHP", ints(id), dict(), ints(1, model), dict());
export const layer = (id, attributes) => chunk("LAYR", ints(id), dict(attributes), ints(-1));
export const material = (index, attributes) => chunk("MATL", ints(index), dict(attributes));

export function palette(colors) {
  const content = Buffer.alloc(1024, 255);
  for (const [index, rgb] of Object.entries(colors)) content.writeUIntBE(rgb, (index - 1) * 4, 3);
  return chunk("RGBA", content);
}

/** A root group with one instance for each entry, which gives its `model` and its transform's options. */
export const scene = (instances) =>
  Buffer.concat([
    transform(0, 1),
    group(
      1,
      instances.map((_, i) => 2 + 2 * i),
    ),
    ...instances.flatMap((options, i) => [
      transform(2 + 2 * i, 3 + 2 * i, options),
      shapeNode(3 + 2 * i, options.model),
    ]),
  ]);

const be = (value, bytes) => Buffer.from(ints(value).subarray(0, bytes)).reverse();
const name = (value) => Buffer.concat([be(Buffer.byteLength(value), 2), Buffer.from(value)]);
const tag = (type, ...parts) => ({ type, payload: Buffer.concat(parts) });
const named = ([key, { type, payload }]) => Buffer.concat([Buffer.of(type), name(key), payload]);

export const nbt = {
  short: (value) => tag(2, be(value, 2)),
  int: (value) => tag(3, be(value, 4)),
  double: () => tag(6, Buffer.alloc(8)),
  bytes: (bytes, length = bytes.length) => tag(7, be(length, 4), Buffer.from(bytes)),
  string: (value) => tag(8, name(value)),
  list: (items) => tag(9, Buffer.of(items[0]?.type ?? 0), be(items.length, 4), ...items.map((item) => item.payload)),
  compound: (tags) =>
    tag(
      10,
      ...Object.entries(tags)
        .filter(([, value]) => value)
        .map(named),
      Buffer.of(0),
    ),
  longs: (count) => tag(12, be(count, 4), Buffer.alloc(count * 8)),
  file: (tags, rootName = "Schematic") => named([rootName, nbt.compound(tags)]),
};

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);

/** The tags of a schematic. `states` maps block states to ids, and `ids` runs along x, then z, then y. */
export function schemTags([width, height, length], states, ids, version = 2) {
  const Palette = nbt.compound(Object.fromEntries(Object.entries(states).map(([state, id]) => [state, nbt.int(id)])));
  const data = nbt.bytes(ids.flatMap(varint));
  const chest = nbt.compound({ Id: nbt.string("chest"), Pos: nbt.list([nbt.double()]), Items: nbt.list([]) });
  const BlockEntities = nbt.list([chest, nbt.compound({ Data: nbt.bytes([9]), Seen: nbt.longs(2) })]);
  return {
    ...(version < 3
      ? { BlockData: data, BlockEntities, Palette }
      : { Blocks: nbt.compound({ BlockEntities, Data: data, Palette }) }),
    Biomes: nbt.compound({ Palette: nbt.compound({ plains: nbt.int(0) }), Data: nbt.bytes([0]) }),
    Version: nbt.int(version),
    Width: nbt.short(width),
    Height: nbt.short(height),
    Length: nbt.short(length),
  };
}

export const schem = (tags, rootName) => gzipSync(nbt.file(tags, rootName));

/** A model's cells as `{ "x,y,z": material[property] }`. */
export function cellsOf(model, property = "color") {
  const cells = {};
  model.forEach((x, y, z, material) => {
    cells[`${x},${y},${z}`] = material[property];
  });
  return cells;
}
