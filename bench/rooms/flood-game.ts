// A game whose every command is one way to make a room work hard.
import { defineGame, defineRoom, t } from "../../src/index.ts";
import type { ChunkDraft } from "../../src/voxel/generate.ts";

const game = defineGame({
  name: "floods",
  entities: {
    counter: { ...t.position(), count: t.int() },
    page: { text: t.string({ max: 100_000, visibleTo: "server" }) },
  },
  materials: { stone: { solid: true }, wood: { solid: true } },
  commands: {
    longList: { args: { items: t.list(t.struct({ n: t.int() }), { max: 10_000 }) } },
    writeEntities: {},
    spawnAndDestroy: {},
    listEntities: {},
    writeBytes: {},
    editChunks: {},
    setCells: {},
    fill: {},
    castRays: {},
    findPath: {},
  },
});

const WALKER = { radius: 0.4, height: 2 };
const bounds = { min: [0, -16, 0], max: [255, 47, 255] } as const;
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** Level ground, with a mix of two materials under it. */
function generate(chunk: ChunkDraft<"stone" | "wood">): void {
  const [x, y, z] = chunk.min;
  chunk.fill(bounds.min, [255, -1, 255], "stone");
  for (let i = 0; i < 3072 && y < 0; i++) {
    if ((i * i) % 7 < 2) chunk.set(x + (i & 15), y + (i >> 8), z + ((i >> 4) & 15), "wood");
  }
}

export const floodRules = defineRoom(game, {
  interest: { radius: 1 },
  memory: () => ({ turn: 0 }),
  world: { bounds, viewRadius: 16, generate },
  onCreate(room) {
    times(2000, (index) => room.spawn("counter", { x: 100 + (index % 50), z: 100 + index / 50 }));
    times(10, () => room.spawn("page"));
    // A wall that a search has to go the long way round.
    room.world.fill([64, 0, 0], [64, 8, 120], "stone");
  },
  commands: {
    longList() {},
    writeEntities(room) {
      for (const counter of room.all("counter")) counter.count++;
    },
    spawnAndDestroy(room) {
      for (const page of times(100, () => room.spawn("page"))) room.destroy(page);
    },
    listEntities: (room) => void times(20, () => room.near([125, 0, 120], 40)),
    writeBytes(room) {
      const turn = room.memory.turn++;
      room.all("page")[turn % 10].text = String(turn).padEnd(100_000, "x");
    },
    editChunks(room) {
      const turn = room.memory.turn++;
      times(16, (index) => room.world.set(16 * index, -16, 16 * (turn % 16), turn & 16 ? "stone" : "air"));
    },
    setCells(room) {
      const material = room.memory.turn++ % 2 ? "stone" : "wood";
      times(1000, (index) => room.world.set(128 + (index % 100), 20, 128 + index / 10, material));
    },
    fill: (room) => room.world.fill([130, 18, 130], [190, 40, 190], room.memory.turn++ % 2 ? "stone" : "wood"),
    castRays: (room) =>
      void times(1000, (index) => room.world.raycast([1, 4, 1], [1, -0.02, index / 500], { maxDistance: 200 })),
    findPath: (room) => void room.world.findPath(WALKER, [60, 0, 10], [70, 0, 10]),
  },
});

/** Each flood's command and arguments, by what it does. */
export const FLOODS: Record<string, [command: string, args?: Record<string, unknown>]> = {
  "a list of 10,000 items as an argument": ["longList", { items: times(10_000, () => ({ n: 1 })) }],
  "writing 2,000 entities": ["writeEntities"],
  "spawning and destroying 100 entities": ["spawnAndDestroy"],
  "listing 40,000 entities": ["listEntities"],
  "writing 100 kB": ["writeBytes"],
  "editing 16 chunks of mixed cells": ["editChunks"],
  "setting 1,000 cells": ["setCells"],
  "filling 86,000 cells": ["fill"],
  "casting 1,000 rays": ["castRays"],
  "finding a path round a wall": ["findPath"],
};
