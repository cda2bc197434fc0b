// One workerd for a test file, whose tests run side by side in rooms of their own, since parking takes real seconds.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { join } from "edgeroom/client";
import { afterAll, beforeAll, vi } from "vitest";
import { startWorker, until } from "../harness.js";
import { BareClient } from "./bare-client.js";
import { game, move } from "./game.js";

/** Long enough for a room to park and be hibernated first, also on a busy machine. */
export const AFTER_HIBERNATION_MS = 12_000;

export function useStage() {
  vi.setConfig({ maxConcurrency: 32 });
  const stage = new Stage();
  beforeAll(() => stage.start());
  afterAll(() => stage.stop());
  return stage;
}

/** The texts of the notes that a client holds, in the order of their writing. */
export function notesOf(client) {
  const notes = client.all("note").sort((a, b) => a.serial - b.serial);
  return notes.map(({ text }) => text);
}

class Stage {
  server;
  /** What tasks have sent to the mock, as `{ path, id }`. It fails the first request for a path that ends in "flaky". */
  reports = [];
  clients = [];
  #mock = createServer(async (request, response) => {
    const path = request.url.slice(1);
    const id = await text(request);
    const fails = path.endsWith("flaky") && !this.reports.some((report) => report.path === path);
    this.reports.push({ path, id });
    response.writeHead(fails ? 503 : 200).end(`heard ${path}`);
  });

  async start() {
    await once(this.#mock.listen(0, "127.0.0.1"), "listening");
    this.server = await startWorker({
      entry: new URL("./worker.js", import.meta.url),
      objects: { Room: "Room", Impatient: "Impatient", Patient: "Patient" },
      vars: { MOCK_URL: `http://127.0.0.1:${this.#mock.address().port}` },
    });
  }

  async stop() {
    await Promise.all(this.clients.map((client) => client.leave()));
    await this.server?.stop();
    this.#mock.close();
  }

  /** `kind` is one of the Worker's classes, which differ in their deadlines. */
  room(name, kind = "Room") {
    return new StagedRoom(this, name, kind);
  }
}

class StagedRoom {
  #stage;
  #kind;

  constructor(stage, name, kind) {
    this.#stage = stage;
    this.#kind = kind;
    this.name = name;
    this.path = `${kind === "Room" ? "" : `/${kind}`}/rooms/${name}`;
  }

  get reports() {
    return this.#stage.reports.filter(({ path }) => path.startsWith(`${this.name}/`));
  }

  /** The room's log lines for an event. Reading them does not touch the object. */
  logged(event) {
    return this.#stage.server.logs.filter((line) => line.room === this.name && line.event === event);
  }

  async join(name, options, origin = this.#stage.server.url) {
    const client = await join(game, origin + this.path, { name, move, ...options });
    this.#stage.clients.push(client);
    return client;
  }

  /** An open socket that has said nothing. */
  connect(origin = this.#stage.server.url) {
    return BareClient.open(origin + this.path);
  }

  async seat(name, origin) {
    return (await this.connect(origin)).hello(name);
  }

  /** Calls a method of the object's stub, from the Worker. */
  async stub(method, ...args) {
    const body = JSON.stringify({ binding: this.#kind, room: this.name, method, args });
    const { value, error } = await (await this.#stage.server.fetch("/stub", { method: "POST", body })).json();
    if (error) throw Object.assign(new Error(error.message), { code: error.code });
    return value;
  }

  act(name, args) {
    return this.stub("act", name, args);
  }

  async notes() {
    return (await this.act("notes")).map(({ text }) => text);
  }

  probe() {
    return this.stub("probe");
  }

  status() {
    return this.#stage.server.admin(this.name);
  }

  /** Brings the alarm forward, and waits for it. */
  async ring() {
    const { alarms } = await this.probe();
    await this.stub("ring");
    await until(async () => (await this.probe()).alarms > alarms);
  }

  /** The call fails with the object. */
  abort() {
    return this.stub("abort").catch(() => {});
  }

  /** workerd refuses while the object holds a timer, so this also proves that the room has none. */
  hibernate() {
    return this.#stage.server.hibernate(this.name, this.#kind);
  }
}
