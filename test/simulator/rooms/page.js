// One load of a player's page: a real client that follows its seat, and a check on its calls and on how it ends.
import assert from "node:assert/strict";
import { joinThrough } from "../../../src/client/api/room.ts";
import { decodeWire2Message } from "../../../src/protocol/wire-2/messages.ts";
import { auditCommands } from "../audit.js";
import { Mirror } from "../mirror.js";
import { auditPoses } from "../riders.js";
import { game, motion, move, parentIn, SADDLE, TYPES } from "./game.js";
import { order as guess } from "./guesses.js";

const PASSING = ["unreachable", "restarted", "timed_out", "superseded", "internal", "travelled"];
const SEAT_ENDS = ["replaced", "kicked", "seat_expired", "room_closed"];
const JOIN_REFUSALS = [...PASSING, ...SEAT_ENDS, "room_full", "not_found", "no_entry", "too_many_entities"];
const CALL_REFUSALS = ["travelled", "room_closed", "kicked", "too_many_entities"];

export class Page {
  client;
  ended = false;
  /** Whether another page of the player may have taken the seat. */
  contested = false;
  /** The room in which a second tab may have been seated just before its join failed. */
  mayHoldSeatIn;
  /** Calls that have no answer, and the tickets of those that were refused. */
  waiting = 0;
  #refused = [];
  #hero;
  #old;
  #predicts;
  #session;
  #mirror;
  #run;

  constructor(run, playerId, url) {
    this.#run = run;
    this.playerId = playerId;
    this.url = url;
    this.label = `page ${run.nextSerial()} of ${playerId}`;
    this.link = run.platform.addNetwork(run.sites.get(url).object, { playerId });
    this.link.tamperUp = (bytes) => this.#carryUp(bytes);
    this.#old = playerId === run.stayer;
    if (this.#old) this.#speakFirstWire();
    const { chance } = run.dice;
    this.#predicts = !this.#old && chance(0.65);
    const options = {
      move: chance(0.5) ? move : undefined,
      motion: !this.#old && chance(0.5) ? motion : undefined,
      predict: this.#predicts ? { order: guess } : undefined,
    };
    joinThrough(game, this.link, options, (session) => (this.#session = session)).then(
      (client) => run.check(() => this.#watch(client)),
      (error) => run.check(() => this.#failedToJoin(error)),
    );
  }

  get playing() {
    return this.client !== undefined && !this.ended;
  }

  #speakFirstWire() {
    const connect = this.link.connect.bind(this.link);
    this.link.connect = (_offered, events) => connect(["edgeroom.1"], events);
    this.#run.reached.add("edgeroom.1");
  }

  #carryUp(bytes) {
    const { kind, resume, forwarded, staleTicket, commands = [] } = decodeWire2Message(bytes);
    this.#run.check(() => auditCommands(commands));
    if (kind === "hello")
      this.#run.trace?.(this.label, "says hello", JSON.stringify({ resume, forwarded, staleTicket }));
    return [{ bytes }];
  }

  #failedToJoin({ code }) {
    this.#run.trace?.(this.label, "could not join:", code);
    this.ended = true;
    if (code === "unreachable" && this.contested) this.mayHoldSeatIn = this.url;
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
    this.#mirror = new Mirror(client, { types: TYPES, chunks: [[0, 0, 0]] }, (check) => run.check(check));
    client.on("despawn", ({ id }, reason) => id < 0 && run.reached.add(`guess ${reason}`));
    client.on("frame", () => run.check(() => this.#sawFrame()));
    client.on("status", (status, error) => run.check(() => this.#statusChanged(status, error?.code)));
    client.on("error", (error) => run.fail(error));
    client.on("travel", (name) => {
      run.trace?.(this.label, "has followed to", name);
      run.reached.add("followed");
    });
  }

  #sawFrame() {
    this.#mirror.audit();
    if (this.#run.dice.chance(0.1)) this.draw();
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
    if (code === "replaced") {
      // A client that follows a transfer does not displace a tab that has got there first.
      const { isUnderway, room } = this.#session.journey;
      const isRival = (other) => other.playerId === this.playerId && other.mayHoldSeatIn === room;
      return isUnderway && this.#run.pages.some(isRival);
    }
    const journey = books.journeys.get(this.#hero);
    return !journey || journey.ended || books.isClosingOn(this.#hero);
  }

  call(order) {
    const run = this.#run;
    const { ticket } = order;
    const { name } = this.client;
    const swords = this.client.all("sword");
    const sword = order.kind === "hitch" ? (swords.find(({ id }) => id < 0) ?? run.dice.pick(swords)) : undefined;
    const namesGuess = sword?.id < 0;
    const resolved = (serial) => {
      assert.deepEqual(run.books.orders.get(ticket), { name, serial }, `XR3: call ${ticket} got a false result`);
      run.callsDone++;
      if (namesGuess) run.reached.add("named guess");
    };
    const rejected = ({ code }) => {
      run.trace?.(this.label, "call", ticket, code);
      run.reached.add(`call ${code}`);
      if (code === "outcome_unknown") return assert(this.ended, `XR3: call ${ticket} of a live client has no outcome`);
      const excused = code === "stale_entity" ? sword : code === "unsupported_protocol" && this.#old;
      assert(excused || CALL_REFUSALS.includes(code), `CM3: call ${ticket} was refused with ${code}`);
      this.#refused.push(ticket);
    };
    const answered = (check) => (outcome) => {
      this.waiting--;
      run.check(() => check(outcome));
      if (this.waiting === 0) run.check(() => this.#auditUnguessed());
    };
    run.trace?.(this.label, "calls", JSON.stringify(order));
    this.waiting++;
    this.client.call("order", { ...order, sword }).then(answered(resolved), answered(rejected));
    this.#mirror.audit();
  }

  /** With the last answer, all that is shown is the room's, unless a snapshot has yet to reach it (FL4). */
  #auditUnguessed() {
    this.#mirror.audit();
    const { streaming, terrain } = this.#session.replica;
    assert.equal(terrain.world.beneathGuesses.size, 0, `PR1: ${this.label} is left with a guessed cell`);
    if (streaming) return;
    const left = TYPES.flatMap((type) => this.client.all(type)).find(({ id, stamp }) => id < 0 || stamp < 0);
    assert(!left, `PR1: ${this.label} is left with a guess on ${left?.type} ${left?.id}`);
  }

  /** `edgeroom.1` has no attachments, and a snapshot that streams may have reached a child and not yet its parent. */
  draw() {
    const { client, label } = this;
    const knowsLinks = !this.#old && !this.#session.replica.streaming;
    const linkOf = (entity) => {
      const parent = knowsLinks && parentIn(client, entity);
      return parent ? { parent, offset: SADDLE } : undefined;
    };
    const goods = [...client.all("hero"), ...client.all("sword")];
    if (auditPoses(client, goods, linkOf, label) > 0) this.#run.reached.add("drawn rider");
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
    this.#auditView(rooms.get(client.name));
    assert.deepEqual(client.stats.rejected, {}, `XR3: ${label} rejected an honest frame`);
  }

  #auditView(room) {
    const { client, label } = this;
    this.#auditUnguessed();
    this.draw();
    assert.equal(client.first("chest").stamp, room.first("chest").stamp, `RP10: ${label} shows another chest`);
    assert.deepEqual(client.world.chunk(0, 0, 0), room.world.chunk(0, 0, 0), `VX10: ${label} shows other cells`);
    for (const type of ["hero", "sword"]) {
      assert.equal(client.all(type).length, room.all(type).length, `RP10: ${label} shows another number of ${type}s`);
      for (const real of room.all(type)) {
        const copy = client.get(real);
        const { x, y, z } = client.pose(copy);
        assert.deepEqual(copy.wields, real.wields, `RP10: for ${label}, ${type} ${real.id} wields another sword`);
        const off = Math.hypot(x - real.x, y - real.y, z - real.z);
        assert(off < 0.05, `RP10: for ${label}, ${type} ${real.id} is drawn ${off} from its place`);
      }
    }
  }
}
