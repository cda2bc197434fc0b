// What a predicting page takes an order to do. A guessed sword has no UUID, and each guess stamps the chest with its ticket,
// negated, so one that is left behind shows. Some guesses are wrong on purpose.
import { RoomError } from "../../../src/index.ts";
import { anvilOf, some } from "./game.js";

const orders = {
  forge(room, { n }, player) {
    const sword = room.spawn("sword", { gold: n, x: n, fuel: n % 4 }, { owner: player });
    if (player.avatar) player.avatar.wields = sword;
    room.world.set(...anvilOf(n), "iron");
  },
  send(room, { n }, { avatar }) {
    if (avatar) avatar.gold -= n;
    for (const sword of some(room.all("sword"), n)) room.destroy(sword);
  },
  go(room, { n }, player) {
    if (n % 2) room.destroy(player.avatar);
    room.world.set(n, 1, 0, "iron");
  },
  hitch(_room, { sword }) {
    if (sword) sword.x += 5;
  },
};

export function order(room, player, asked) {
  room.first("chest").stamp = -asked.ticket;
  orders[asked.kind]?.(room, asked, player);
  if (asked.n % 5 === 0) room.spawn("sword", { fuel: 3 }, { owner: player });
  if (asked.n === 7) throw new RoomError("spoiled");
}
