// A room that is large enough to have many pages and regions. Released versions run this file too, so it keeps to their API.
import { defineGame, defineRoom, t } from "edgeroom";

const YEARS_MS = 9 * 365 * 24 * 3600 * 1000;
export const HOUSES = 4500;

export const game = defineGame({
  name: "town",
  entities: {
    hero: { ...t.position(), gold: t.int() },
    house: { ...t.position(), number: t.int(), sign: t.string({ max: 50_000 }), rooms: t.list(t.int()) },
  },
  avatar: "hero",
  commands: { earn: { returns: t.int() } },
  events: { letter: { number: t.int() } },
  materials: { stone: { solid: true }, brick: { solid: true } },
});

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const houseOf = (number) => ({
  number,
  x: number % 70,
  z: number >> 6,
  sign: `é${number}`,
  rooms: times(number % 3, Number),
});
const isRazed = (number) => number % 100 === 7;

export const rules = defineRoom(game, {
  graceMs: YEARS_MS,
  idleMs: 100,
  world: {
    bounds: { min: [0, -16, 0], max: [319, 15, 15] },
    viewRadius: 16,
    generate: (chunk) => chunk.fill([0, -1, 0], [319, -1, 15], "stone"),
  },
  onJoin(room, player) {
    player.avatar = room.spawn("hero", {}, { owner: player });
  },
  commands: { earn: (_room, { avatar }) => ++avatar.gold },
  actions: {
    found: {
      args: {},
      run(room) {
        times(HOUSES, (number) => room.spawn("house", houseOf(number)));
        times(200, (number) => room.schedule(YEARS_MS, "write", { number }));
        times(20, (i) => room.world.set(16 * i, 0, 0, "brick"));
      },
    },
    raze: {
      args: {},
      run(room) {
        for (const house of room.all("house")) if (isRazed(house.number)) room.destroy(house);
        times(20, (i) => room.world.set(16 * i, 1, 0, "brick"));
      },
    },
    write: { args: { number: t.int() }, run: (room, { number }) => room.emit("letter", { number }, { to: "bob" }) },
  },
});

/** What `found` and then `raze` leave, and the same of a room or a client. */
export const STANDING = times(HOUSES, houseOf).filter(({ number }) => !isRazed(number));
export const housesOf = (room) =>
  room
    .all("house")
    .map(({ number, x, z, sign, rooms }) => ({ number, x, z, sign, rooms }))
    .sort((a, b) => a.number - b.number);
