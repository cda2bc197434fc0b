import { defineRoom } from "edgeroom";
import { testRooms } from "edgeroom/testing";
import { joinThrough } from "../../src/client/api/room.ts";
import { game, move, ruleOptions } from "./game.js";
import { chunksOf, entitiesSeen } from "./truth.js";

export const base64 = (bytes) => Buffer.from(bytes).toString("base64");

/** Writes down all that happens to Ann's sockets in real rooms, on the virtual clock, as the steps of a vector. */
export class Recording {
  steps = [];
  roomName = "hall";
  #predicts;
  #notedMs = 0;

  constructor({ rules = defineRoom(game, ruleOptions), predicts = false } = {}) {
    this.rooms = testRooms(rules, { seed: 1, strict: true });
    this.link = this.sim.network("ann");
    this.#predicts = predicts;
  }

  get sim() {
    return this.rooms.room(this.roomName);
  }

  /** Reading it runs no handler, so the room goes on as it would have. */
  get room() {
    return this.sim.object.load().room;
  }

  /** On Ann's clock. */
  get nowMs() {
    return this.link.now() - this.startedAtMs;
  }

  /** Her client only keeps the room talking, by its hellos and acknowledgements. */
  async join() {
    const { link } = this;
    const connect = link.connect.bind(link);
    link.connect = (protocols, events, room) => connect(protocols, this.#overhear(events), room);
    this.startedAtMs = link.now();
    this.client = await this.rooms.settle(joinThrough(game, link, this.#predicts ? { move } : {}));
  }

  #overhear(events) {
    let isLatest = () => false;
    const tell = (step, pass) => {
      if (isLatest()) this.note(step);
      pass();
    };
    return {
      open: (protocol) => {
        this.latest = events;
        isLatest = () => this.latest === events;
        tell({ open: true }, () => events.open(protocol));
      },
      message: (data) =>
        tell(typeof data === "string" ? { text: data } : { receive: base64(data) }, () => events.message(data)),
      close: (code, reason) => tell({ close: [code, reason] }, () => events.close(code, reason)),
    };
  }

  note(step) {
    if (this.nowMs > this.#notedMs) this.steps.push({ wait: this.nowMs - this.#notedMs });
    this.#notedMs = this.nowMs;
    this.steps.push(step);
  }

  call(command) {
    this.note({ call: command });
    this.client.call(command).catch(() => {});
  }

  setInput(input) {
    this.note({ input });
    this.client.setInput(input);
  }

  truth() {
    const { room } = this;
    const ann = room.player("ann");
    const chunks = room.world.bounds && { chunks: chunksOf(room.world) };
    return { avatar: ann.avatar.id, entities: entitiesSeen(room, ann), ...chunks };
  }

  /** Expects the room's state as it is now, with no resync, and whatever else is given. */
  expect(about, more = {}) {
    this.note({ about, expect: { ...this.truth(), resyncs: 0, ...more } });
  }

  /** Changes the room, lets the news arrive, and expects it. */
  async scene(about, change, more = {}, ticks = 1) {
    this.sim.run(change);
    await this.rooms.step(ticks);
    this.expect(about, more);
  }

  vector(about, endings) {
    return { about, predicts: this.#predicts, steps: this.steps, endings };
  }
}
