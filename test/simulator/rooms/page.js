// One load of a player's page: a real client that follows its seat, and a check on its calls and on how it ends.
import assert from "node:assert/strict";
import { joinThrough } from "../../../src/client/api/room.ts";
import { decodeWire2Message } from "../../../src/protocol/wire-2/messages.ts";
import { game } from "./game.js";

const PASSING = ["unreachable", "restarted", "timed_out", "superseded", "internal", "travelled"];
const SEAT_ENDS = ["replaced", "kicked", "seat_expired", "room_closed"];
const JOIN_REFUSALS = [...PASSING, ...SEAT_ENDS, "room_full", "not_found", "no_entry", "too_many_entities"];
const CALL_REFUSALS = ["travelled", "room_closed", "kicked", "too_many_entities"];

export class Page {
  client;
  ended = false;
  /** Whether another page of the player may have taken the seat. */
  contested = false;
  /** Calls that have no answer, and the tickets of those that were refused. */
  waiting = 0;
  #refused = [];
  #hero;
  #run;

  constructor(run, playerId, url) {
    this.#run = run;
    this.playerId = playerId;
    this.url = url;
    this.label = `page ${run.nextSerial()} of ${playerId}`;
    this.link = run.platform.addNetwork(run.sites.get(url).object, { playerId });
    if (run.trace) this.link.tamperUp = (bytes) => this.#traceHello(bytes);
    joinThrough(game, this.link, {}).then(
      (client) => run.check(() => this.#watch(client)),
      (error) => run.check(() => this.#failedToJoin(error)),
    );
  }

  get playing() {
    return this.client !== undefined && !this.ended;
  }

  #traceHello(bytes) {
    const { kind, resume, forwarded, staleTicket } = decodeWire2Message(bytes);
    if (kind === "hello") this.#run.trace(this.label, "says hello", JSON.stringify({ resume, forwarded, staleTicket }));
    return [{ bytes }];
  }

  #failedToJoin({ code }) {
    this.#run.trace?.(this.label, "could not join:", code);
    this.ended = true;
    assert(JOIN_REFUSALS.includes(code), `${this.label} could not join: ${code}`);
  }

  #watch(client) {
    const run = this.#run;
    run.trace?.(this.label, "is in", client.name);
    this.client = client;
    if (this.ended) return void client.leave();
    this.ended = client.status === "closed";
    if (client.name !== this.url) run.reached.add("forwarded join");
    this.#hero = client.avatar?.uuid;
    client.on("frame", () => run.check(() => this.#sawFrame()));
    client.on("status", (status, error) => run.check(() => this.#statusChanged(status, error?.code)));
    client.on("error", (error) => run.fail(error));
    client.on("travel", (name) => {
      run.trace?.(this.label, "has followed to", name);
      run.reached.add("followed");
    });
  }

  #sawFrame() {
    const uuid = this.client.avatar?.uuid;
    if (!uuid) return;
    const { books } = this.#run;
    assert.equal(
      books.journeys.get(uuid)?.playerId,
      this.playerId,
      `ST1: ${this.label} has a hero that is not its own`,
    );
    if (!books.doubled.has(this.playerId) && !this.contested) {
      assert.equal(uuid, this.#hero ?? uuid, `XR3: ${this.label} has changed heroes`);
    }
    this.#hero = uuid;
  }

  #statusChanged(status, code) {
    this.#run.trace?.(this.label, status, code ?? "");
    this.ended ||= status === "closed";
    if (!code) return;
    const fair = status === "closed" ? this.#mayEndWith(code) : PASSING.includes(code);
    assert(fair, `XR3: ${this.label} is ${status} with ${code}, for no reason`);
    this.#run.reached.add(`page ${code}`);
  }

  #mayEndWith(code) {
    const { books } = this.#run;
    if (!SEAT_ENDS.includes(code)) return false;
    if (code === "kicked") return books.kicked.has(this.playerId);
    if (this.contested || books.doubled.has(this.playerId)) return true;
    if (code === "replaced") return false;
    const journey = books.journeys.get(this.#hero);
    return !journey || journey.ended || books.isClosingOn(this.#hero);
  }

  call(order) {
    const run = this.#run;
    const { ticket } = order;
    const { name } = this.client;
    const resolved = (serial) => {
      assert.deepEqual(run.books.orders.get(ticket), { name, serial }, `XR3: call ${ticket} got a false result`);
      run.callsDone++;
    };
    const rejected = ({ code }) => {
      run.trace?.(this.label, "call", ticket, code);
      run.reached.add(`call ${code}`);
      if (code === "outcome_unknown") return assert(this.ended, `XR3: call ${ticket} of a live client has no outcome`);
      assert(CALL_REFUSALS.includes(code), `CM3: call ${ticket} was refused with ${code}`);
      this.#refused.push(ticket);
    };
    const answered = (check) => (outcome) => {
      this.waiting--;
      run.check(() => check(outcome));
    };
    run.trace?.(this.label, "calls", JSON.stringify(order));
    this.waiting++;
    this.client.call("order", order).then(answered(resolved), answered(rejected));
  }

  /** The page goes away without a word. With `noticed` the room sees its socket close. */
  vanish(noticed) {
    this.link[noticed ? "cut" : "stall"]();
    this.leave();
  }

  leave() {
    this.ended = true;
    void this.client?.leave();
  }

  /** Once all has settled. `rooms` has the real ones by name. */
  audit(rooms) {
    const { client, label } = this;
    const ran = this.#refused.filter((ticket) => this.#run.books.orders.has(ticket));
    assert.deepEqual(ran, [], `XR3: calls of ${label} were refused, and yet ran`);
    if (!this.playing) return;
    const player = rooms.get(client.name)?.player(this.playerId);
    assert(player?.connected, `XR3: ${label} is in ${client.name}, which has no seat for it`);
    const shown = ({ id, generation, uuid, gold, ownerId }) => ({ id, generation, uuid, gold, ownerId });
    assert.deepEqual(shown(client.avatar ?? {}), shown(player.avatar), `XR3: ${label} shows another avatar`);
    const swordsOf = (room) => new Map(room.all("sword").map((sword) => [sword.uuid, shown(sword)]));
    assert.deepEqual(swordsOf(client), swordsOf(rooms.get(client.name)), `XR3: ${label} shows other swords`);
    assert.deepEqual(client.stats.rejected, {}, `XR3: ${label} rejected an honest frame`);
  }
}
