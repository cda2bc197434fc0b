// The Worker that `npm start` serves and `wrangler deploy` ships. wrangler.toml names its bindings.
import { createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { rules } from "./rules.ts";
import { explainWrongAddress } from "./wrong-address.ts";

export { Directory } from "edgeroom/worker";
export const Room = roomObject(rules);

type Bindings = { ASSETS: { fetch(url: URL): Promise<Response> } };

export default new Hono<{ Bindings: Bindings }>()
  .use(explainWrongAddress)
  .route("/", createApp({ binding: "ROOMS", directory: "DIRECTORY", guests: true }))
  .get("/", (c) => c.redirect("/rooms/lobby"))
  // A join is an upgrade, and was answered above. Any other visit to a room's URL gets the page, which then joins it.
  .on("GET", ["/rooms/:room", "/rooms/:room/"], (c) => c.env.ASSETS.fetch(new URL("/room.html", c.req.url)));
