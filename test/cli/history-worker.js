import { defineGame, defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";

const game = defineGame({ name: "store", entities: { shelf: { stock: t.map(t.int()) } } });

export const Room = roomObject(
  defineRoom(game, {
    history: {},
    onCreate: (room) => void room.spawn("shelf"),
    actions: {
      stock: {
        args: { names: t.list(t.string()) },
        run(room, { names }) {
          for (const name of names) room.first("shelf").stock.set(name, 1);
        },
      },
    },
  }),
);
export default createApp({ binding: "ROOMS", guests: true });
