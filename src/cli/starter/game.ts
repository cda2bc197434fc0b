// game.ts: shared by the room and its clients
import { defineGame, defineMove, t } from "edgeroom";

export const game = defineGame({
  name: "vault",
  entities: {
    hero: { ...t.position(), name: t.string({ max: 32 }), gold: t.int({ visibleTo: "owner" }) },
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

export const move = defineMove(game, (hero, input, { dt }) => {
  hero.x += input.dx * 5 * dt;
  hero.z += input.dz * 5 * dt;
});
