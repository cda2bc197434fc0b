// The game's Worker, with a subclass that watches the room from the platform's side.
import { createApp, roomObject } from "edgeroom/worker";
import { Hono } from "hono";
import { wholeFrames } from "../../../src/testing/whole-frames.ts";
import { killers, rulesWith } from "./game.js";

/** Counts by room, kept outside the objects so that they last through hibernation. */
const meters = new Map();

/** Calls `seen` with the result and the arguments of each call of a method. */
function observe(target, method, seen) {
  const original = target[method].bind(target);
  target[method] = (...args) => {
    const result = original(...args);
    seen(result, ...args);
    return result;
  };
}

const watched = (rules) =>
  class extends roomObject(rules) {
    #meter;

    constructor(ctx, env) {
      super(ctx, env);
      const meter = meters.get(ctx.id.name) ?? { rows: 0, messages: 0, sends: 0, alarms: 0 };
      meters.set(ctx.id.name, meter);
      this.#meter = meter;
      killers.set(ctx.id.name, () => this.abort());
      observe(ctx.storage, "setAlarm", () => meter.rows++);
      observe(ctx.storage, "deleteAlarm", () => meter.rows++);
      observe(ctx.storage.sql, "exec", (cursor, query) => {
        // Miniflare keeps each object's name in a table of its own.
        if (query.includes("__miniflare")) return;
        // A cursor's count is final only once its caller has read it to the end.
        queueMicrotask(() => {
          meter.rows += cursor.rowsWritten;
        });
      });
    }

    async fetch(request) {
      const known = this.ctx.getWebSockets();
      const response = await super.fetch(request);
      for (const socket of this.ctx.getWebSockets()) {
        if (known.includes(socket)) continue;
        // A frame that goes in pieces counts once.
        const wholeFrame = wholeFrames();
        observe(socket, "send", (_result, message) => wholeFrame(message) && this.#meter.sends++);
      }
      return response;
    }

    webSocketMessage(socket, data) {
      this.#meter.messages++;
      super.webSocketMessage(socket, data);
    }

    /** The platform delivers an alarm at least once, so every one here comes twice. */
    alarm() {
      super.alarm();
      super.alarm();
      this.#meter.alarms++;
    }

    async probe() {
      const queuedBytes = Math.max(0, ...this.ctx.getWebSockets().map((socket) => socket.bufferedAmount));
      return { ...this.#meter, queuedBytes, nowMs: Date.now(), alarmAtMs: await this.ctx.storage.getAlarm() };
    }

    /** Has the platform's own alarm go off now. */
    async ring() {
      await this.ctx.storage.setAlarm(Date.now() + 1);
      this.#meter.rows--;
    }

    abort() {
      this.ctx.abort("as the test asked");
    }
  };

export const Room = watched(rulesWith({}));
export const Impatient = watched(rulesWith({ limits: { silenceMs: 5000 } }));
export const Patient = watched(rulesWith({ graceMs: 300_000 }));

export default new Hono()
  .route("/", createApp({ binding: "Room", guests: true }))
  .route("/Impatient", createApp({ binding: "Impatient", guests: true }))
  .route("/Patient", createApp({ binding: "Patient", guests: true }))
  .post("/stub", async (c) => {
    const { binding, room, method, args } = await c.req.json();
    try {
      return c.json({ value: await c.env[binding].getByName(room)[method](...args) });
    } catch ({ code, message }) {
      return c.json({ error: { code, message } });
    }
  });
