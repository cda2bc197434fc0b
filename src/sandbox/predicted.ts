// The commands that a page runs too, to show their effects before the room has answered. rules.ts wraps each of them.
import { defineCommands } from "edgeroom";
import { build, dig, swing } from "./building.ts";
import { checkReach, heroOf } from "./checks.ts";
import { game } from "./game.ts";
import { throwSnowball } from "./snowball.ts";
import { REACH } from "./space.ts";

export const shared = defineCommands(game, {
  build: (room, player, { block, ...cell }) => build(room, heroOf(player), cell, block),
  dig: (room, player, cell) => dig(room, heroOf(player), cell),
  swing: (room, player, { door }) => swing(room, heroOf(player), door),
  throwSnowball: (room, player, { direction }) => throwSnowball(room, heroOf(player), direction),
  take(room, player, { coin }) {
    const hero = heroOf(player);
    checkReach(hero, coin, REACH.coin);
    hero.gold += coin.value;
    room.destroy(coin);
    return hero.gold;
  },
});
