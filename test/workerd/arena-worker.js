// The arena behind several apps, each mounted under its own path, so that one workerd serves every configuration.
import { RoomError } from "edgeroom";
import { createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { basicAuth } from "hono/basic-auth";
import { secureHeaders } from "hono/secure-headers";
import { rules } from "./arena.js";

export { Directory } from "edgeroom/worker";
export const Room = roomObject(rules);

function authenticate({ token, request, env, room }) {
  if (token === "banned") throw new RoomError("banned", "Until Monday.");
  if (token?.startsWith("crash")) throw new Error(`cannot parse ${token}`);
  if (!token?.startsWith("user:")) return null;
  const role = `${request.method} ${typeof env.ROOMS} ${room}`;
  return Promise.resolve({ playerId: token.slice(5), name: "From the app", claims: { role } });
}

const rooms = { binding: "ROOMS", directory: "DIRECTORY" };

const extended = createApp({ ...rooms, guests: true }).get("/staff", basicAuth({ username: "a", password: "b" }));

export default new Hono()
  .use("/extended/*", secureHeaders())
  .route("/extended", extended)
  .route("/", createApp({ ...rooms, guests: true }))
  .route("/members", createApp({ ...rooms, origins: ["https://game.example/"] }))
  .route("/custom/v1", createApp({ binding: "ROOMS", authenticate }))
  .route("/limited", createApp({ ...rooms, guests: true, rateLimit: "JOINS" }))
  .route("/unbound", createApp({ binding: "NOWHERE", guests: true }))
  .get("/rooms/:room", (c) => c.text("the game's page"))
  .all("/raw/:room/*", (c) => c.env.ROOMS.getByName(c.req.param("room")).fetch(c.req.raw))
  .post("/stub", async (c) => {
    const { room, method, args } = await c.req.json();
    const stub = c.env.ROOMS.getByName(room);
    try {
      return c.json({ value: await stub[method](...args) });
    } catch ({ name, code, message }) {
      return c.json({ error: { name, code, message } });
    }
  });
