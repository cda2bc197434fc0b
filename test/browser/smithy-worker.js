// The vault, which keeps history, with bytes to edit and actions that leave something to find.
import { defineGame, RoomError, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";
import { definition, vaultRules } from "../history/vault.js";

const chest = {
  seal: t.bytes({ max: 4 }),
  keys: t.map(t.list(t.bytes({ max: 2 }), { max: 4 }), { max: 4 }),
  label: t.optional(t.string()),
  holds: t.ref("sword"),
};
const materials = { stone: { solid: true, color: "#55705a" }, wood: { solid: true, color: "#c08a4a" } };
const game = defineGame({ ...definition, materials, entities: { ...definition.entities, chest } });

const actions = {
  addChest: {
    args: { seal: t.bytes({ max: 4 }) },
    run(room, { seal }) {
      if (seal.length === 0) throw new RoomError("unsealed", "A chest needs a seal.");
      return room.spawn("chest", { seal }).seal.length;
    },
  },
  haunt: {
    args: { count: t.int() },
    run(room, { count }) {
      for (let n = 0; n < count; n++) room.spawn("ghost", { name: `Ghost ${n}` });
    },
  },
  banish: {
    args: {},
    run(room) {
      for (const ghost of room.all("ghost")) room.destroy(ghost);
    },
  },
};

export const Room = roomObject(vaultRules({ actions }, game));
export default createApp({ binding: "ROOMS", guests: true });
