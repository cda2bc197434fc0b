import { createApp, roomObject } from "edgeroom/worker";
import { rules } from "./game.js";

export const Room = roomObject(rules);
export default createApp({ binding: "ROOMS", guests: true }).post("/collect", (c) => {
  globalThis.gc();
  return c.body(null, 204);
});
