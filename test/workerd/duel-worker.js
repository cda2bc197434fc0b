// The duel behind bindings that do what Cloudflare's do and local ones do not: they count how deep calls nest, take
// hints and jurisdictions, fail in ways that may be retried, and keep a busy room on its old code after a deploy.
import { Directory as BareDirectory, createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { registry } from "../../src/worker/registry.ts";
import { RoomHost } from "../../src/worker/room-host.ts";
import { older, rules } from "./duel.js";

/** Locally all objects share one isolate, and so this. The tests read and set it through `/probe`. */
const probe = { deepest: 0, gets: [], headers: {}, failures: {}, outdated: [] };

function watched(env, depthOf) {
  const namespace = (binding, jurisdiction) => ({
    jurisdiction: (name) => namespace(binding, name),
    idFromName: (name) => (Boolean(jurisdiction) === name.startsWith("eu-") ? env[binding].idFromName(name) : "other"),
    getByName(name, options) {
      if (jurisdiction || options) probe.gets.push({ binding, name, jurisdiction, ...options });
      return stubOf(env[binding].getByName(name), name, depthOf);
    },
  });
  return { ...env, ROOMS: namespace("ROOMS"), DIRECTORY: namespace("DIRECTORY") };
}

function stubOf(stub, name, depthOf) {
  async function call(method, args) {
    const depth = depthOf() + 1;
    const failure = probe.failures[name]?.shift();
    if (failure) throw Object.assign(new Error("Durable Object reset because its code was updated."), failure);
    probe.deepest = Math.max(probe.deepest, depth);
    if (method !== "fetch") return stub.nested(depth, method, args);
    const request = new Request(args[0]);
    probe.headers = Object.fromEntries(request.headers);
    request.headers.set("Depth", depth);
    return stub.fetch(request);
  }
  return new Proxy(
    {},
    {
      get:
        (_, method) =>
        (...args) =>
          call(method, args),
    },
  );
}

/** An object's outgoing call belongs to its newest incoming request. */
const counting = (Base, setupOf) =>
  class extends Base {
    constructor(ctx, env) {
      const newest = { depth: 0 };
      const bindings = watched(env, () => newest.depth);
      super(ctx, bindings, setupOf?.(ctx, bindings));
      this.newest = newest;
    }
    nested(depth, method, args) {
      this.newest.depth = depth;
      return this[method](...args);
    }
    fetch(request) {
      this.newest.depth = Number(request.headers.get("Depth"));
      return super.fetch(request);
    }
    restart() {
      this.ctx.abort("A deploy.");
    }
  };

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
  .post("/probe", async (c) => c.json(Object.assign(probe, await c.req.json())))
  .post("/restart/:room", (c) =>
    c.env.ROOMS.getByName(c.req.param("room"))
      .restart()
      .catch(() => c.body(null)),
  );

export default {
  fetch: (request, env) =>
    app.fetch(
      request,
      watched(env, () => 1),
    ),
};
