// The structures under replication, each against a plain model.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { IntList } from "../../src/base/int-list.ts";
import { IdSet } from "../../src/room/replication/id-set.ts";
import { AUDIENCE, ENTRY, EntityView, OWED_SINCE } from "../../src/room/replication/view.ts";
import { SpatialGrid } from "../../src/room/world/spatial-grid.ts";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 200 });
const rising = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);
const itemsOf = ({ items, count }) => [...items.subarray(0, count)];
const batches = (max) => fc.array(fc.array(fc.integer({ min: 0, max }), { maxLength: 60, size: "max" }));

test("an id set gives back what was added, once each and in order", async () => {
  await check(fc.oneof(batches(70), batches(3000), batches(70_000)), (rounds) => {
    const [set, sorted] = [new IdSet(), new IntList()];
    for (const ids of rounds) {
      set.fit(Math.max(0, ...ids) + 1);
      for (const id of ids) set.add(id);
      set.drainInto(sorted);
      expect(itemsOf(sorted)).toEqual(rising(ids));
    }
  });
});

test("a view keeps its entries in order and intact as others come and go", async () => {
  await check(batches(150), (rounds) => {
    const [view, model] = [new EntityView(), new Map()];
    for (const [round, ids] of rounds.map(rising).entries()) {
      const [leaving, entering] = [true, false].map((inView) => ids.filter((id) => model.has(id) === inView));
      expect(ids.filter((id) => view.has(id))).toEqual(leaving);
      view.remove(leaving.map((id) => view.seek(id, 0)));
      view.insert(
        entering.flatMap((id) => [id, 1 + (id % 3)]),
        round + 1,
      );
      for (const id of leaving) model.delete(id);
      for (const id of entering) model.set(id, [id, 1 + (id % 3), round + 1]);
      const entry = (_, i) => [0, AUDIENCE, OWED_SINCE].map((part) => view.entries[i * ENTRY + part]);
      expect(Array.from({ length: view.size }, entry)).toEqual(rising(model.keys()).map((id) => model.get(id)));
    }
  });
});

test("a grid finds exactly the rows within a radius, also where it wraps round", async () => {
  const halves = (max) => fc.integer({ min: -2 * max, max: 2 * max }).map((count) => count / 2);
  const at = fc.oneof(halves(12), halves(12), halves(600), fc.constantFrom(-0, 512, -1_048_576, 1_048_576));
  const move = fc.tuple(fc.integer({ min: 0, max: 39 }), fc.option(fc.tuple(at, at)));
  const radius = fc.oneof(halves(20).map(Math.abs), fc.constantFrom(251, 252, 256, 700, Infinity));
  await check(fc.array(move, { maxLength: 120, size: "max" }), at, at, radius, (moves, x, z, reach) => {
    const [grid, xs, zs, placed] = [new SpatialGrid(4), new Float64Array(40), new Float64Array(40), new Set()];
    grid.grow(40);
    for (const [row, point] of moves) {
      if (point) {
        [xs[row], zs[row]] = point;
        grid.place(row, ...point);
        placed.add(row);
      } else {
        grid.remove(row);
        placed.delete(row);
      }
    }
    const near = rising(placed).filter((row) => (xs[row] - x) ** 2 + (zs[row] - z) ** 2 <= reach ** 2);
    const found = new IntList();
    grid.search(x, z, reach, xs, zs, found);
    expect(itemsOf(found).sort((a, b) => a - b)).toEqual(near);
  });
});
