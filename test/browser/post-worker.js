// A room whose letters wait, for the inspector to show, since no room takes them.
import { defineGame, defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";

const rules = defineRoom(defineGame({ name: "post", entities: {}, messages: { note: {} } }), {
  actions: {
    write: {
      args: { to: t.list(t.string()) },
      run(room, { to }) {
        for (const name of to) room.send(name, "note", {});
      },
    },
    deport: {
      args: { playerId: t.string(), to: t.string() },
      run: (room, { playerId, to }) => room.transfer(room.player(playerId), to),
    },
  },
});

export class Room extends roomObject(rules) {
  async deliver() {
    throw new Error(`Nobody is in at ${this.ctx.id.name}.`);
  }
}

export default createApp({ binding: "ROOMS", guests: true });
