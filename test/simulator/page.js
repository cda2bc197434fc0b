// One load of a player's page: a real client, and a check on everything that it is shown.
import assert from "node:assert/strict";
import { joinThrough } from "../../src/client/api/room.ts";
import { decodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { decodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import { wholeFrames } from "../../src/testing/whole-frames.ts";
import { auditPublic } from "./audit.js";
import { game, gameWithoutMaps, move } from "./game.js";
import { LateRecords } from "./late-records.js";

/** The reasons for which a well-behaved client may lose its socket or its seat, or fail to get one. */
const FAIR_ENDS = [
  ...["unreachable", "restarted", "too_slow", "timed_out", "superseded", "internal"],
  ...["replaced", "kicked", "seat_expired", "room_closed", "room_full", "spoiled"],
];

export class Page {
  client;
  ended = false;
  /** The shares of frames that are lost, repeated and held back, and of messages that are repeated. */
  mangling = 0;
  /** The shares of messages that are lost on their way to the room, and of frames that get a late record. */
  messageLoss = 0;
  lateness = 0;
  #mangled = false;
  #matched;
  #everLostCommand = false;
  #lateRecords;
  #lateRecordsSent = 0;
  /** Whether a command has been lost, and how many presses have. */
  #lostCommand = false;
  #lostKnocks = 0;
  /** Every frame that has come on this socket, so that one from an older epoch can come again. */
  #frames = [];
  #wholeFrame = wholeFrames();
  #epoch = 0;
  #seat;
  #instance;
  #nextEvent;
  #knocks = 0;
  #puffs = new Set();
  #run;

  /** `matched` is for a page that comes from a match. */
  constructor(run, playerId, matched) {
    const { dice, history } = run;
    this.#run = run;
    this.playerId = playerId;
    this.number = history.nextSerial();
    this.#lateRecords = new LateRecords(dice);
    this.link = run.network(playerId);
    this.link.terms = { matched };
    this.#matched = matched;
    this.link.tamperDown = (bytes) => this.#carryDown(bytes);
    this.link.onFrame((bytes) => history.check(() => this.#arrived(bytes)));
    this.link.tamperUp = (bytes) => this.#carryUp(bytes);
    const old = dice.chance(0.25);
    this.#speak(old ? "edgeroom.1" : "edgeroom.2");
    const options = {
      args: { team: dice.int(0, 2), unwelcome: dice.chance(0.04), matched },
      move: dice.chance(0.5) ? move : undefined,
    };
    joinThrough(old ? gameWithoutMaps : game, this.link, options).then(
      (client) => history.check(() => this.#watch(client)),
      (error) => history.check(() => this.#statusChanged("closed", error)),
    );
  }

  get playing() {
    return this.client !== undefined && !this.ended;
  }

  #speak(wire) {
    const connect = this.link.connect.bind(this.link);
    this.link.connect = (_offered, events) => connect([wire], events);
    this.#run.faults.reached.add(wire);
  }

  /** Looks at each frame at the moment when the room sends it, or its last piece. */
  #sent(message) {
    const { history, object, faults, budget } = this.#run;
    const bytes = this.#wholeFrame(message);
    if (!bytes) return void faults.reached.add("piece");
    history.searchFrame(bytes, this.playerId, object.loaded?.room);
    const { kind, notes } = decodeFrame(bytes);
    if (notes?.remaining > 0) faults.reached.add("streamed snapshot");
    // A connection that is being closed gets its last frame whatever the budget.
    if (kind === "snapshot" && history.state.seats[this.playerId]?.connected) budget.snapshotBegan(bytes.length);
  }

  #carryDown(honest) {
    const { dice, history, faults } = this.#run;
    history.check(() => this.#sent(honest));
    const bytes = this.#lateRecords.pass(honest, dice.chance(this.lateness));
    if (bytes !== honest) {
      this.#lateRecordsSent++;
      faults.reached.add("late record");
    }
    if (!dice.chance(this.mangling)) return [{ bytes }];
    this.#mangled = true;
    const late = { bytes, laterMs: dice.pick([60, 150, 400, 1500, 7000]) };
    const echo = { bytes: (dice.chance(0.5) ? this.#frames[0] : dice.pick(this.#frames)) ?? bytes };
    return dice.pick([[], [late], [{ bytes }, late], [{ bytes }, echo], [{ bytes }, echo]]);
  }

  #carryUp(bytes) {
    const { dice, faults } = this.#run;
    const { kind, commands = [], presses = [] } = decodeWire2Message(bytes);
    if (dice.chance(this.messageLoss)) {
      faults.reached.add(commands.length > 0 ? "lost command" : `lost ${kind}`);
      this.#lostCommand ||= commands.length > 0;
      this.#everLostCommand ||= commands.length > 0;
      this.#lostKnocks += presses.length;
      return [];
    }
    const repeated = dice.chance(this.mangling) && kind === "update";
    return repeated ? [{ bytes }, { bytes, laterMs: dice.pick([0, 80, 300]) }] : [{ bytes }];
  }

  #arrived(bytes) {
    const epoch = this.client?.epoch ?? 0;
    assert(epoch >= this.#epoch, "EP4: a replica went back to an older epoch");
    this.#epoch = epoch;
    this.#frames.push(bytes);
  }

  #watch(client) {
    const { history } = this.#run;
    const checked = (check) => (first, second) => history.check(() => check.call(this, first, second));
    this.client = client;
    if (this.ended) return void client.leave();
    this.ended = client.status === "closed";
    client.on("spawn", checked(this.#saw));
    client.on("change", checked(this.#saw));
    client.on("despawn", checked(this.#lostSight));
    client.on("status", checked(this.#statusChanged));
    client.on("error", (error) => history.failures.push(error));
    client.onEvent("said", checked(this.#heard));
    client.onEvent("puff", checked(this.#puffed));
  }

  #saw(entity) {
    const { history } = this.#run;
    const { type, id, generation, born, stamp } = entity;
    if (type === "ledger") return;
    const { state, instance } = history.witness(stamp);
    this.#instance = instance;
    auditPublic(entity, state.things[born], `RP7: for ${this.playerId}`);
    for (const text of [entity.purse, entity.plan, ...(entity.stash?.values() ?? [])])
      if (text) history.witness(Number(text.replace(/\D/g, "")));
    const key = `${instance}:${id}:${generation}`;
    assert.equal(history.keys.get(key)?.born ?? born, born, `ID2: key ${key} has named two entities`);
    history.keys.set(key, { instance, born, ref: { type, id, generation } });
  }

  #lostSight({ born }, reason) {
    const { history } = this.#run;
    if (reason !== "destroyed" || this.#instance !== history.instance) return;
    const end = history.line.find(({ operation, state }) => operation.serial > born && !state.things[born]);
    assert(end, `RP6: entity ${born} was said to be destroyed, and is not`);
    history.witness(end.operation.serial);
  }

  #statusChanged(status, error) {
    this.ended ||= status === "closed";
    if (status === "reconnecting") this.#frames = [];
    if (error?.code === "command_gap" && this.#everLostCommand) return;
    // The room that it was matched to was erased unused, or has closed.
    if (error?.code === "not_found" && this.#matched) return;
    if (error && !FAIR_ENDS.includes(error.code))
      throw new Error(`${this.playerId} got ${error.code}`, { cause: error });
  }

  /** A page hears its seat's events in order with no gap, starting no later than where the page before it stopped. */
  #heard({ serial }) {
    const { history, eventsHeard } = this.#run;
    const { since, events } = history.witness(serial).state.seats[this.playerId];
    const index = events.indexOf(serial);
    const heard = eventsHeard.get(since) ?? 0;
    const inTurn = this.#nextEvent === undefined ? index <= heard : index === this.#nextEvent && since === this.#seat;
    assert(index >= 0 && inTurn, `CM5: ${this.playerId} heard event ${serial} twice or out of turn`);
    this.#seat = since;
    this.#nextEvent = index + 1;
    eventsHeard.set(since, Math.max(heard, index + 1));
  }

  #puffed({ serial }) {
    this.#run.history.witness(serial);
    assert(!this.#puffs.has(serial), `CM1: ${this.playerId} heard volatile event ${serial} twice`);
    this.#puffs.add(serial);
  }

  /** Calls a command, on nothing, on something in sight, or on anything that any player has ever seen. */
  call() {
    const { dice, history, calls } = this.#run;
    const known = [...history.keys.values()].filter(({ instance }) => instance === this.#instance);
    const pool = dice.chance(0.7) ? known.filter(({ ref }) => this.client.get(ref)) : known;
    const target = dice.chance(0.6) ? dice.pick(pool) : undefined;
    const send = (operation) =>
      target
        ? this.client.call(target.ref.type, { ...operation, target: target.ref })
        : this.client.call("plain", operation);
    calls.send(calls.draw(this.number, target), send, ({ operation, state }) => {
      // A client that closes during a snapshot gives the results that it has, and shows nothing more.
      if (this.client.status === "closed") return;
      const [entity, thing] = [target && this.client.get(target.ref), state.things[operation.target]];
      assert(!entity || entity.stamp >= thing?.stamp, `CM3: ${operation.kind} resolved before its effect was shown`);
    });
  }

  steer() {
    const { pick, chance } = this.#run.dice;
    const knock = chance(0.3);
    if (knock) this.#knocks++;
    this.client.setInput({ dx: pick([-1, 0, 0.5, 1]), dz: pick([-1, 0, 0, 1]), ...(knock && { knock }) });
  }

  /** Ends the link's faults. The room learns of a lost command from the gap that it leaves, so one more has to follow. */
  mend() {
    this.mangling = this.messageLoss = this.lateness = 0;
    this.link.restore();
    this.link.delay(0);
    this.link.bandwidth(Infinity);
    if (this.#lostCommand && this.playing) this.call();
    this.#lostCommand = false;
  }

  /** The page goes away without a word. With `noticed` the room sees its socket close. */
  vanish(noticed) {
    if (noticed) this.link.cut();
    else this.link.stall();
    this.leave();
  }

  leave() {
    this.ended = true;
    void this.client?.leave();
  }

  /** Once all has settled. */
  audit(state) {
    const { since, events, knocks } = state.seats[this.playerId];
    const heard = this.#nextEvent ?? this.#run.eventsHeard.get(since) ?? 0;
    assert.equal(heard, events.length, `CM5: ${this.playerId} has missed an event`);
    // A real socket loses nothing and lives on, so a press is sent again only after a snapshot.
    assert(knocks >= this.#knocks - this.#lostKnocks, `CM1: a press by ${this.playerId} was lost`);
    const sent = this.#run.pages.reduce((sum, page) => sum + (page.playerId === this.playerId ? page.#knocks : 0), 0);
    assert(knocks <= sent, `CM1: a press by ${this.playerId} was doubled`);
    // A resync mends anything, so it would hide a room that sends what does not fit.
    if (this.#mangled) return;
    const { generation = 0, ...rejected } = this.client.stats.rejected;
    assert.deepEqual(rejected, {}, "RP7: a replica rejected an honest frame");
    assert(generation <= this.#lateRecordsSent, "RP4: a replica took an honest record for a late one");
  }
}
