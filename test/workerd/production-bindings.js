// Bindings that do what Cloudflare's do and local ones do not: they count how deep calls nest, take hints and
// jurisdictions, and fail in ways that may be retried.

/** Locally all objects share one isolate, and so this. The tests read and set it through `/probe`. */
export const probe = {
  deepest: 0,
  gets: [],
  headers: {},
  failures: {},
  outdated: [],
  takingNoMail: [],
  losingReplies: [],
};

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
  async function deliver(depth, args) {
    if (probe.takingNoMail.includes(name)) throw new Error("Network connection lost.");
    const reply = await stub.nested(depth, "deliver", args);
    if (probe.losingReplies.includes(name)) throw new Error("Network connection lost.");
    return reply;
  }
  async function call(method, args) {
    const depth = depthOf() + 1;
    const failure = probe.failures[name]?.shift();
    if (failure) throw Object.assign(new Error("Durable Object reset because its code was updated."), failure);
    probe.deepest = Math.max(probe.deepest, depth);
    if (method === "deliver") return deliver(depth, args);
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
export const counting = (Base, setupOf) =>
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
    alarm() {
      this.newest.depth = 0;
      return super.alarm();
    }
    restart() {
      this.ctx.abort("A deploy.");
    }
  };

/** A Worker that serves a Hono app through these bindings, with `/probe` added. */
export function watchedWorker(app) {
  app.post("/probe", async (c) => c.json(Object.assign(probe, await c.req.json())));
  return {
    fetch: (request, env) =>
      app.fetch(
        request,
        watched(env, () => 1),
      ),
  };
}
