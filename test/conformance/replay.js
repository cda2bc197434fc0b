// Plays a vector to the TypeScript client, through a socket and a clock that do only what its steps say.
import { Session } from "../../src/client/connection/session.ts";
import { game, move } from "./game.js";
import { base64 } from "./recording.js";
import { chunksOf, written, writtenEntity } from "./truth.js";

class ScriptedHost {
  nowMs = 0;
  sent = [];
  /** The events of a socket that has been asked for and has not opened, and of the one that has. */
  dialled;
  socket;
  #timers = new Set();

  now = () => this.nowMs;
  random = () => 0.5;

  setTimer(run, delayMs) {
    const timer = { run, atMs: this.nowMs + delayMs };
    this.#timers.add(timer);
    return () => this.#timers.delete(timer);
  }

  connect(_protocols, events) {
    this.dialled = events;
    return { send: (data) => typeof data !== "string" && this.sent.push(base64(data)), close() {} };
  }

  wait(ms) {
    const untilMs = this.nowMs + ms;
    for (;;) {
      const [next] = [...this.#timers].sort((a, b) => a.atMs - b.atMs);
      if (!next || next.atMs > untilMs) break;
      this.#timers.delete(next);
      this.nowMs = Math.max(this.nowMs, next.atMs);
      next.run();
    }
    this.nowMs = untilMs;
  }

  open() {
    for (let tries = 0; !this.dialled && tries < 1000; tries++) this.wait(10);
    [this.socket, this.dialled] = [this.dialled, undefined];
    this.socket.open("edgeroom.2");
  }
}

const noNews = () => ({ spawned: [], changed: {}, despawned: [], events: [], results: [] });

function stateOf({ presenter, replica, status, stats }) {
  const objects = game.$.schema.entities
    .flatMap(({ name }) => [...presenter.objects(name)])
    .sort((a, b) => a.id - b.id);
  return {
    status,
    room: replica.welcome.room,
    epoch: replica.epoch,
    avatar: presenter.avatar?.id,
    entities: objects.map((object) => writtenEntity(object, ({ name }) => object[name])),
    drawn: Object.fromEntries(objects.map((object) => [object.id, presenter.pose(object)])),
    chunks: chunksOf(replica.terrain.world),
    corrections: stats.corrections,
  };
}

export async function replay({ steps, predicts }) {
  const host = new ScriptedHost();
  const session = new Session(game, host, predicts ? { move } : {});
  const { announcer } = session.replica;
  const observed = [];
  let news = noNews();
  announcer.on("spawn", ({ id }) => news.spawned.push(id));
  announcer.on("change", ({ id }, names) => Object.assign(news.changed, { [id]: names.toSorted() }));
  announcer.on("despawn", ({ id, generation }, reason) => news.despawned.push({ id, generation, reason }));
  for (const { name } of game.$.schema.events)
    session.onEvent(name, (payload) => news.events.push([name, written(payload)]));
  for (const step of steps) {
    if (step.wait) host.wait(step.wait);
    if (step.open) host.open();
    if (step.receive) host.socket.message(new Uint8Array(Buffer.from(step.receive, "base64")));
    if (step.text) host.socket.message(step.text);
    if (step.close) host.socket.close(...step.close);
    if (step.input) session.setInput(step.input);
    if (step.call) {
      session.call(step.call).then(
        (value) => news.results.push({ value: written(value) }),
        ({ code }) => news.results.push({ code }),
      );
    }
    if (!step.expect) continue;
    await new Promise(setImmediate);
    observed.push({ ...stateOf(session), ...news, sent: host.sent.splice(0) });
    news = noNews();
  }
  return observed;
}
