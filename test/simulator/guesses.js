// What a predicting page takes an operation to do. It cannot know the serial number, so it writes its ticket, negated: a
// guess that is left behind then fits no entry of the history. Some guesses are wrong on purpose.
import { RoomError } from "../../src/index.ts";
import { operations, spawn } from "./operations.js";

/** The `born` of a guessed entity that the room never spawns. */
export const PHANTOM = -1e9;

const SHARED = ["make", "smash", "confide", "relabel", "stow", "stash", "shuffle", "hide", "swing", "build", "paste"];

/** In place of those that call what only a room has. */
const imitations = {
  toss: (_room, { serial, x, z }, target) => Object.assign(target, { stamp: serial, x: x + 0.5, z: z + 0.5 }),
  shove: (_room, { n }, crate) => Object.assign(crate, { fuel: 1 + (n % 12) }),
  drive: (_room, _operation, crate, { avatar }) => avatar && Object.assign(avatar, { cart: crate }),
  give: (room, _operation, target) => room.destroy(target),
  respawn(room, operation, _target, player) {
    if (operation.who !== player.id) return;
    room.destroy(player.avatar);
    spawn(room, "hero", operation, player);
  },
};

export function guess(room, player, { target, ...asked }) {
  const operation = { ...asked, serial: -asked.ticket, bulk: 0 };
  const { kind, n, spoil } = operation;
  (SHARED.includes(kind) ? operations : imitations)[kind]?.(room, operation, target, player);
  if (n % 8 === 1) spawn(room, "crate", { ...operation, serial: PHANTOM }, player).fuel = 3;
  if (n % 8 === 2) room.world.set(n % 16, 5, 3, "glass");
  if (n % 16 === 3 || (spoil === "refuse" && n % 3 === 0)) throw new RoomError("spoiled");
}
