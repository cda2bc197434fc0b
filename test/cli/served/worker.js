import { createApp, roomObject } from "edgeroom/worker";
import coin from "./coin.vox";
import { rulesFor } from "./game.js";
import motto from "./motto.txt";
import sign from "./sign.glsl";

export { Directory } from "edgeroom/worker";
export const Room = roomObject(rulesFor);

const byRules = { text: sign, bytes: [...new Uint8Array(coin)] };

const app = createApp({ binding: "ROOMS", directory: "DIRECTORY", guests: true, rateLimit: "JOINS" })
  .get("/about", ({ env, json }) =>
    json({ motto, byRules, names: Object.keys(env).sort(), key: env.PAY_KEY, tax: env.TAX }),
  )
  .post("/wind/:room", async ({ env, req, json }) => {
    const room = env.ROOMS.getByName(req.param("room"));
    await room.create();
    await room.act("wind", { ms: Number(req.query("ms")) });
    return json({});
  })
  .post("/stores", async ({ env, json }) => {
    await env.NOTES.put("note", "in KV");
    await env.FILES.put("file", "in R2");
    await env.BOOKS.exec("CREATE TABLE books AS SELECT 'in D1' AS title");
    await env.JOBS.send("in a queue");
    return json([
      await env.NOTES.get("note"),
      await (await env.FILES.get("file")).text(),
      await env.BOOKS.prepare("SELECT title FROM books").first("title"),
    ]);
  });

export default {
  fetch: app.fetch,
  queue: ({ messages }) => console.log(JSON.stringify({ event: "consumed", body: messages[0].body })),
};
