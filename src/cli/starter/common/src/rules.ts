// rules.ts: runs only in the room
import { defineRoom, type Room, RoomError, t } from "edgeroom";
import { distance, EDGE, game, move, REACH } from "./game.ts";

export const COIN_RETURNS_MS = 3000;

export const rules = defineRoom(game, {
  move,
  interest: { radius: 48 },
  world: {
    bounds: { min: [-EDGE, -16, -EDGE], max: [EDGE - 1, 31, EDGE - 1] },
    generate: (chunk) => chunk.fill([-EDGE, -1, -EDGE], [EDGE - 1, -1, EDGE - 1], "stone"),
  },
  // This runs once in a room's life. To see an edit here, reset the room or join a new one.
  onCreate(room) {
    room.setListing({ open: true });
    room.spawn("coin", { value: 10 });
    for (const x of [-5, 5]) for (const z of [-6, 6]) room.spawn("coin", { x, z, value: 5 });
  },
  onJoin(room, player) {
    const name = freeName(room, player.name.trim() || "Guest");
    player.avatar = room.spawn("hero", { name, ...freeSpot(room) }, { owner: player });
  },
  onLeave(room, player) {
    if (player.avatar) room.destroy(player.avatar);
  },
  commands: {
    take(room, player, { coin }) {
      const hero = player.avatar;
      if (!hero || distance(hero, coin) > REACH) throw new RoomError("too_far", "Walk closer to a coin first.");
      hero.gold += coin.value;
      room.emit("rewarded", { gold: coin.value }, { to: player });
      room.schedule(COIN_RETURNS_MS, "dropCoin", { x: coin.x, z: coin.z, value: coin.value });
      room.destroy(coin);
      return hero.gold;
    },
    build(room, _player, { x, y, z }) {
      if (!room.world.get(x, y, z)) throw new RoomError("outside", "That is outside the world.");
      room.world.set(x, y, z, "stone");
    },
  },
  actions: {
    dropCoin: {
      args: { x: t.float(), z: t.float(), value: t.int() },
      run(room, fields) {
        room.spawn("coin", fields);
      },
    },
  },
});

/** A second Ann is "Ann 2". */
function freeName(room: Room<typeof game>, wanted: string): string {
  const taken = new Set(room.all("hero").map((hero) => hero.name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted} ${number}`;
  return name;
}

/** The first place on a spiral around the centre that has no hero near it. */
function freeSpot(room: Room<typeof game>): { x: number; z: number } {
  for (let step = 0; ; step++) {
    const [angle, radius] = [step * 2.4, Math.sqrt(5 + step)];
    const [x, z] = [radius * Math.cos(angle), radius * Math.sin(angle)];
    if (room.near([x, 0, z], 2, "hero").length === 0) return { x, z };
  }
}
