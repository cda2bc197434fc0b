// The isles behind bindings like production's, with routes by which a test reaches a room's stub and its storage.
import { Directory as BareDirectory, createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { unpack } from "msgpackr";
import { rulesFor } from "./isles.js";
import { counting, watchedWorker } from "./production-bindings.js";

export const Directory = counting(BareDirectory);

export class Room extends counting(roomObject(rulesFor)) {
  async stored() {
    const { storage } = this.ctx;
    const query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*' ORDER BY name";
    return { tables: Array.from(storage.sql.exec(query), ({ name }) => name), alarm: await storage.getAlarm() };
  }

  /** Does what a day's wait would: whatever was going to expire has expired, and an alarm that was set goes off. */
  async passDay() {
    const { storage } = this.ctx;
    const { tables, alarm } = await this.stored();
    for (const table of tables) storage.sql.exec(`UPDATE ${table} SET expiresAtMs = expiresAtMs - 86400000`);
    if (alarm !== null) await storage.setAlarm(Math.max(Date.now(), alarm - 86_400_000));
  }
}

const options = { binding: "ROOMS", directory: "DIRECTORY" };

export default watchedWorker(
  new Hono()
    .route("/members/v1", createApp(options))
    .route("/", createApp({ ...options, guests: true }))
    .post("/stub", async (c) => {
      const { room, method, args } = unpack(new Uint8Array(await c.req.arrayBuffer()));
      try {
        return c.json({ value: await c.env.ROOMS.getByName(room)[method](...args) });
      } catch ({ code, message }) {
        return c.json({ error: { code, message } });
      }
    }),
);
