// rules.ts: runs only in the room
import { defineRoom, RoomError } from "edgeroom";
import { game, move } from "./game.ts";

export const rules = defineRoom(game, {
  move,
  interest: { radius: 48 },
  world: {
    bounds: { min: [-64, -16, -64], max: [63, 31, 63] },
    generate: (chunk) => chunk.fill([-64, -1, -64], [63, -1, 63], "stone"),
  },
  onCreate(room) {
    room.spawn("coin", { x: 2, value: 10 });
  },
  onJoin(room, player) {
    player.avatar = room.spawn("hero", { name: player.name }, { owner: player });
  },
  onLeave(room, player) {
    if (player.avatar) room.destroy(player.avatar);
  },
  commands: {
    take(room, player, { coin }) {
      const hero = player.avatar;
      if (!hero || Math.hypot(hero.x - coin.x, hero.z - coin.z) > 3) throw new RoomError("too_far");
      hero.gold += coin.value;
      room.emit("rewarded", { gold: coin.value }, { to: player });
      room.destroy(coin);
      return hero.gold;
    },
    build(room, _player, { x, y, z }) {
      room.world.set(x, y, z, "stone");
    },
  },
});
