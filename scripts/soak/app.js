import { createApp } from "edgeroom/worker";

export const app = createApp({ binding: "ROOMS", guests: true }).post("/collect", (c) => {
  globalThis.gc();
  return c.body(null, 204);
});
