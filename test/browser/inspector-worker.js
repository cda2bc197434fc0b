// The arena, with what an operator's stories need. It is mounted under a path, which the inspector has to follow.
import { defineRoom, t } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { game, options } from "../workerd/arena.js";

const rename = {
  args: { playerId: t.string(), name: t.string() },
  run(room, { playerId, name }) {
    room.player(playerId).avatar.name = name;
  },
};

export { Directory } from "edgeroom/worker";
export const Room = roomObject(
  defineRoom(game, { ...options, graceMs: 600_000, actions: { ...options.actions, rename } }),
);

const app = createApp({ binding: "ROOMS", directory: "DIRECTORY", guests: true });
export default new Hono().route("/", app).route("/members", app);
