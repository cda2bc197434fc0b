// A room with tables and maps, for the inspector to show.
import { defineGame, defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";

const stock = t.map(t.int());

const rules = defineRoom(defineGame({ name: "guild", entities: { vault: { stock } } }), {
  tables: {
    member: { name: t.string(), score: t.int({ index: true }), stock },
    note: { text: t.optional(t.string()) },
    unused: { count: t.int() },
  },
  actions: {
    enrol: {
      args: { key: t.string(), name: t.string(), score: t.int(), stock },
      run: (room, { key, ...member }) => room.tables.member.set(key, member),
    },
    note: { args: { key: t.string() }, run: (room, { key }) => room.tables.note.set(key, {}) },
    addVault: { args: { stock }, run: (room, vault) => void room.spawn("vault", vault) },
  },
});

export const Room = roomObject(rules);
export default createApp({ binding: "ROOMS" });
