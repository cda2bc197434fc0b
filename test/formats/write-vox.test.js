import { readVox, writeVox } from "edgeroom/formats";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { cellsOf } from "./files.js";

const paint = (rgb, opaque = true) => ({ name: `m${rgb}`, color: `#${rgb.toString(16).padStart(6, "0")}`, opaque });

function modelOf(cells, size = [0, 1, 2].map((axis) => Math.max(...cells.map((cell) => cell[axis])) + 1)) {
  const forEach = (visit) => {
    for (const cell of cells) visit(...cell);
  };
  return { size, count: cells.length, materials: cells.map((cell) => cell[3]), forEach };
}

test("a model of any size comes back with the same cells, colours and glass", async () => {
  const coordinate = fc.oneof(fc.nat(3), fc.integer({ min: 254, max: 258 }), fc.nat(1_000_000));
  const material = fc.tuple(fc.nat(0xffffff), fc.boolean()).map((args) => paint(...args));
  const cells = fc.uniqueArray(fc.tuple(coordinate, coordinate, coordinate, material), {
    minLength: 1,
    maxLength: 255,
    size: "max",
    selector: (cell) => cell.slice(0, 3).join(),
  });
  const roundTrip = fc.asyncProperty(cells, async (cells) => {
    const min = [0, 1, 2].map((axis) => Math.min(...cells.map((cell) => cell[axis])));
    const moved = modelOf(cells.map(([x, y, z, material]) => [x - min[0], y - min[1], z - min[2], material]));
    const read = await readVox(writeVox(modelOf(cells)));
    expect(read.size).toEqual(moved.size);
    for (const property of ["color", "opaque"]) expect(cellsOf(read, property)).toEqual(cellsOf(moved, property));
  });
  await fc.assert(roundTrip, { seed: 32, numRuns: 40 });
});

test("past 255 colours every cell stays, and so do common and distinct colours", async () => {
  const shades = Array.from({ length: 1000 }, (_, x) => [x, 0, 0, paint(((x % 40) << 8) | Math.floor(x / 40))]);
  const common = Array.from({ length: 500 }, (_, x) => [x, 1, 0, paint(0x000305)]);
  const written = modelOf([...shades, ...common, [0, 2, 0, paint(0xff0000)], [1, 2, 0, paint(0x000305, false)]]);
  const read = await readVox(writeVox(written));
  const colors = cellsOf(read);
  expect(read.materials).toHaveLength(255);
  expect(cellsOf(read, "opaque")).toEqual(cellsOf(written, "opaque"));
  expect(colors).toMatchObject({ "0,1,0": "#000305", "0,2,0": "#ff0000" });
  const channels = (color) => [...Buffer.from(color.slice(1), "hex")];
  for (const [x, , , { color }] of shades) {
    const got = channels(colors[`${x},0,0`]);
    expect(Math.hypot(...channels(color).map((value, i) => value - got[i]))).toBeLessThan(3);
  }
});

test.each([
  ["no cells", modelOf([], [1, 1, 1]), "empty_file"],
  ["a cell outside its size", modelOf([[1, 0, 0, paint(1)]], [1, 1, 1]), "invalid_value"],
  ["a colour by name", modelOf([[0, 0, 0, { name: "a", color: "red" }]]), "invalid_value"],
  ["no size", {}, "invalid_value"],
])("writeVox refuses a model with %s", (_, model, code) => {
  expect(() => writeVox(model)).toThrow(expect.objectContaining({ code }));
});
