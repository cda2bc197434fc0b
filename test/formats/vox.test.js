import { readVox } from "edgeroom/formats";
import { expect, test } from "vitest";
import {
  cellsOf,
  chunk,
  dot,
  group,
  layer,
  material,
  palette,
  scene,
  shape,
  shapeNode,
  transform,
  vox,
} from "./files.js";

const [RED, GREEN, BLUE] = ["#ff0000", "#00ff00", "#0000ff"];
const colors = palette({ 1: 0xff0000, 2: 0x00ff00, 255: 0x0000ff });
const at = (_t, more) => ({ frames: [{ _t, ...more }] });
const corners = shape(
  [2, 3, 5],
  [
    [0, 0, 0, 1],
    [1, 0, 0, 255],
    [0, 2, 0, 255],
    [0, 0, 4, 1],
  ],
);
// A quarter turn about Z: (x, y, z) becomes (-y, x, z).
const TURN = "17";
const twoModels = vox([
  corners,
  corners,
  scene([{ model: 0 }, { model: 1, ...at("10 0 0", { _r: TURN }) }]),
  chunk("WHAT", Buffer.from("unknown")),
  colors,
]);

test("an asymmetric model and a rotated one come out upright, unmirrored and in their colours", async () => {
  const model = await readVox(twoModels);
  expect(model).toMatchObject({ size: [12, 5, 3], count: 8 });
  expect(cellsOf(model)).toEqual({
    "0,0,2": RED,
    "1,0,2": BLUE,
    "0,0,0": BLUE,
    "0,4,2": RED,
    "11,0,2": RED,
    "11,0,1": BLUE,
    "9,0,2": BLUE,
    "11,4,2": RED,
  });
});

test("a group's rotation turns its children's translations", async () => {
  const nodes = [transform(0, 1), group(1, [2, 3]), transform(2, 9), transform(3, 4, at("0 0 0", { _r: TURN }))];
  nodes.push(group(4, [5]), transform(5, 8, at("5 0 0")), shapeNode(8, 1), shapeNode(9, 0));
  expect(cellsOf(await readVox(vox([dot(1), dot(2), ...nodes, colors])))).toEqual({ "1,0,5": RED, "0,0,0": GREEN });
});

test("a file without a palette has the format's default", async () => {
  const known = { 1: "#ffffff", 2: "#ffffcc", 7: "#ffccff", 215: "#000033", 216: "#ee0000", 226: "#00ee00" };
  for (const [index, color] of Object.entries({ ...known, 245: "#000011", 255: "#111111" })) {
    expect((await readVox(vox([dot(Number(index))]))).materials[0].color).toBe(color);
  }
});

test("frame 0 is taken, of models and of keyframes", async () => {
  expect(cellsOf(await readVox(vox([dot(1), dot(2), colors])))).toEqual({ "0,0,0": RED });
  const frames = [{ _f: "7", _t: "9 0 0" }, { _t: "2 0 0" }];
  expect((await readVox(vox([dot(1), scene([{ model: 0 }, { model: 0, frames }])]))).size).toEqual([3, 1, 1]);
});

test("hidden instances, groups and layers are left out", async () => {
  const nodes = [
    transform(0, 1),
    group(1, [2, 3, 4, 5, 6]),
    shapeNode(9, 0),
    group(8, [7]),
    transform(7, 9, at("9 0 0")),
  ];
  const attributes = { _hidden: "1" };
  nodes.push(transform(2, 9, { layer: 0 }), transform(3, 9, { attributes, ...at("3 0 0") }));
  nodes.push(
    transform(4, 9, { layer: 1, ...at("4 0 0") }),
    transform(5, 8, { attributes }),
    transform(6, 8, { layer: 1 }),
  );
  expect((await readVox(vox([dot(1), ...nodes, layer(0, { _hidden: "0" }), layer(1, attributes)]))).count).toBe(1);
});

test.each([
  [150, GREEN],
  [200, RED],
])("where instances overlap in version %i, %s wins", async (version, color) => {
  const model = await readVox(vox([dot(1), dot(2), scene([{ model: 0 }, { model: 1 }]), colors], version));
  expect(model).toMatchObject({ count: 1, materials: [{ color }] });
});

test("a material is named by its colour and glassiness", async () => {
  const row = shape(
    [3, 1, 1],
    [1, 2, 3].map((index) => [index - 1, 0, 0, index]),
  );
  const same = palette({ 1: 0x0a0b0c, 2: 0x0a0b0c, 3: 0x0a0b0c });
  const { materials } = await readVox(vox([row, same, material(3, { _type: "_glass" })]));
  expect(materials).toMatchObject([
    { name: "vox_0a0b0c", solid: true, opaque: true },
    { name: "vox_0a0b0c_glass", solid: true, opaque: false },
  ]);
});

test("buffers, offset views, padding and an understated MAIN all read the same", async () => {
  const padded = Uint8Array.of(1, 2, 3, ...twoModels, 0, 0);
  const understated = Buffer.from(twoModels).fill(0, 16, 20);
  const expected = cellsOf(await readVox(twoModels));
  for (const bytes of [padded.subarray(3), padded.slice(3).buffer, new DataView(padded.buffer, 3), understated]) {
    expect(cellsOf(await readVox(bytes))).toEqual(expected);
  }
});

test("a file cut at any byte is refused", async () => {
  for (let length = 4; length < twoModels.length; length++) {
    await expect(readVox(twoModels.subarray(0, length))).rejects.toMatchObject({ code: "truncated_file" });
  }
});

const range = (count) => Array.from({ length: count }, (_, i) => i);
const doubling = (levels) => [...range(levels).map((i) => group(i, [i + 1, i + 1])), shapeNode(levels, 0)];
const cube = shape(
  [32, 32, 32],
  range(32 ** 3).map((i) => [i & 31, (i >> 5) & 31, i >> 10, 1]),
);
const lattice = shape(
  [256, 256, 256],
  range(16 ** 3).map((i) => [(i & 15) * 16, i & 240, (i >> 8) * 16, 1]),
);
const spread = range(17).map((i) => ({ model: 0, ...at(`${i * 256} 0 0`) }));

test.each([
  ["no bytes", new Uint8Array(0), "empty_file", /no bytes/],
  ["a path", "castle.vox", "invalid_value", /file's bytes/],
  ["no voxels", vox([shape([1, 1, 1], [])]), "empty_file", /no voxels/],
  ["only hidden voxels", vox([dot(1), scene([{ model: 0, attributes: { _hidden: "1" } }])]), "empty_file", /unhide/],
  [
    "SLAB6",
    Buffer.concat([Buffer.from("010000000100000002000000", "hex"), Buffer.alloc(770)]),
    "unsupported_file",
    /SLAB6/,
  ],
  ["Teardown", vox([dot(1), chunk("TDCZ")]), "unsupported_file", /Teardown/],
  ["an LFS pointer", Buffer.from("version https://git-lfs.github.com/spec/v1"), "unsupported_file", /Git LFS/],
  ["a later version", vox([dot(1)], 300), "unsupported_file", /version 300/],
  ["a voxel outside its model", vox([shape([1, 1, 1], [[0, 1, 0, 1]])]), "corrupt_file", /outside/],
  ["a missing model", vox([dot(1), scene([{ model: 0 }, { model: 1 }])]), "corrupt_file", /model 1/],
  ["a missing node", vox([dot(1), transform(0, 1)]), "corrupt_file", /node 1/],
  ["a bad rotation", vox([dot(1), scene([{ model: 0, ...at("0 0 0", { _r: "0" }) }])]), "corrupt_file", /rotation/],
  ["a cycle", vox([dot(1), transform(0, 1), group(1, [0])]), "corrupt_file", /cycle/],
  ["a deep graph", vox([dot(1), ...range(600).map((i) => transform(i, i + 1))]), "too_large", /deep/],
  ["2^40 instances", vox([dot(1), ...doubling(40)]), "too_large", /unfolds/],
  ["2^30 placed voxels", vox([cube, ...doubling(15)]), "too_large", /places/],
  ["a voxel in each of 69,632 chunks", vox([lattice, scene(spread)]), "too_large", /256 MiB/],
  ["a far instance", vox([dot(1), scene([{ model: 0, ...at("2000000 0 0") }])]), "too_large", /reaches/],
  ["too many bytes", new ArrayBuffer(2 ** 28 + 1), "too_large", /256 MiB/],
])("readVox names the cause for %s", async (_, bytes, code, message) => {
  await expect(readVox(bytes)).rejects.toMatchObject({
    name: "RoomError",
    code,
    message: expect.stringMatching(message),
  });
});
