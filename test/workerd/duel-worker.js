// The duel behind bindings like production's. A busy room can be kept on its old code, as after a deploy.
import { Directory as BareDirectory, createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { registry } from "../../src/worker/registry.ts";
import { RoomHost } from "../../src/worker/room-host.ts";
import { older, rules } from "./duel.js";
import { counting, probe, watchedWorker } from "./production-bindings.js";

const Current = roomObject(rules);
export const Directory = counting(BareDirectory);
export const Room = counting(RoomHost, ({ id }, env) => ({
  ...registry.setupOf(Current, env, id),
  ...(probe.outdated.includes(id.name) && { rules: older.rules }),
}));

const options = { binding: "ROOMS", directory: "DIRECTORY", guests: true };
const placement = ({ room, request }) => ({
  locationHint: request.url.includes("/placed/") && room ? "oc" : undefined,
});
const app = new Hono()
  .route("/placed", createApp({ ...options, placement }))
  .route("/eu", createApp({ ...options, jurisdiction: "eu" }))
  .route("/", createApp(options))
  .post("/restart/:room", (c) =>
    c.env.ROOMS.getByName(c.req.param("room"))
      .restart()
      .catch(() => c.body(null)),
  );

export default watchedWorker(app);
