// game.ts: shared by the room and its clients
import { defineGame, defineMove, t } from "edgeroom";

/** The world reaches this many cells from its centre. */
export const EDGE = 64;
/** How near a hero has to be to take a coin. */
export const REACH = 3;
/** Cells per second. */
const SPEED = 5;

export const game = defineGame({
  name: "vault",
  entities: {
    hero: { ...t.position(), name: t.string({ max: 80 }), gold: t.int({ visibleTo: "owner" }) },
    coin: { ...t.position(), value: t.int({ default: 1 }) },
  },
  avatar: "hero",
  input: { dx: t.fixed({ min: -1, max: 1 }), dz: t.fixed({ min: -1, max: 1 }) },
  commands: {
    take: { args: { coin: t.ref("coin") }, returns: t.int() },
    build: { args: { x: t.int(), y: t.int(), z: t.int() } },
  },
  events: { rewarded: { gold: t.int() } },
  materials: { stone: { solid: true, opaque: true, color: "#8a8a8a" } },
});

export const move = defineMove(game, (hero, { dx, dz }, { dt }) => {
  const step = (SPEED * dt) / Math.max(1, Math.hypot(dx, dz));
  hero.x = inside(hero.x + dx * step);
  hero.z = inside(hero.z + dz * step);
});

function inside(coordinate: number): number {
  return Math.min(Math.max(coordinate, 0.5 - EDGE), EDGE - 0.5);
}

export function distance(a: { x: number; z: number }, b: { x: number; z: number }): number {
  return Math.hypot(a.x - b.x, a.z - b.z);
}
