// One load of a player's page: a real client, and a check on everything that it is shown.
import assert from "node:assert/strict";
import { joinThrough } from "../../src/client/api/room.ts";
import { decodeFrame } from "../../src/protocol/wire-1/frames.ts";
import { decodeWire2Frame } from "../../src/protocol/wire-2/frames.ts";
import { decodeWire2Message } from "../../src/protocol/wire-2/messages.ts";
import { wholeFrames } from "../../src/testing/whole-frames.ts";
import { auditCommands, auditPublic } from "./audit.js";
import { CHUNKS, game, gameWithoutMaps, motion, move, TYPES } from "./game.js";
import { guess } from "./guesses.js";
import { LateRecords } from "./late-records.js";
import { Mirror } from "./mirror.js";
import { auditPoses } from "./riders.js";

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
  /** The share of spawns and despawns from whose callback it calls a command. */
  eagerness = 0;
  #old;
  /** The commands that it predicts, and how many such calls have no answer. */
  #predicted;
  #guesses = 0;
  /** The calls that name a guess and have no answer. */
  #held = new Set();
  /** By object, the stamp that the room last gave it, which a guess may cover. */
  #stamps = new WeakMap();
  #session;
  #mirror;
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
    this.#lateRecords = new LateRecords(dice, (point) => run.faults.reached.add(point));
    this.link = run.network(playerId);
    this.link.terms = { matched };
    this.#matched = matched;
    this.link.tamperDown = (bytes) => this.#carryDown(bytes);
    this.link.onFrame((bytes) => history.check(() => this.#arrived(bytes)));
    this.link.tamperUp = (bytes) => this.#carryUp(bytes);
    const old = dice.chance(0.3);
    this.#old = old;
    this.#predicted = !old && dice.chance(0.65) ? ["plain", ...TYPES].filter(() => dice.chance(0.9)) : [];
    this.#speak(old ? "edgeroom.1" : "edgeroom.2");
    // On a link with no delay, a guess seldom lives through a frame.
    if (this.#predicted.length > 0 && dice.chance(0.4)) this.link.delay(dice.int(20, 120), 30);
    if (dice.chance(0.1)) this.lateness = 0.3;
    const options = {
      args: { team: dice.int(0, 2), unwelcome: dice.chance(0.04), matched },
      move: dice.chance(0.5) ? move : undefined,
      motion: !old && run.options.hasMotion && dice.chance(0.6) ? motion : undefined,
      predict: Object.fromEntries(this.#predicted.map((name) => [name, guess])),
    };
    joinThrough(old ? gameWithoutMaps : game, this.link, options, (session) => this.#lookBeneath(session)).then(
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
  }

  /** While there are guesses, the callbacks tell of those. So the replica is checked in each frame, with them lifted. */
  #lookBeneath(session) {
    const { history } = this.#run;
    const {
      presenter,
      replica: { entities },
    } = session;
    const [follow, despawn] = [presenter.follow.bind(presenter), entities.despawn.bind(entities)];
    this.#session = session;
    presenter.follow = (frame, tickRate) => {
      // An eager page may make its first guess in one of this frame's callbacks.
      const bare = this.#guesses > 0 || this.eagerness > 0 ? entities.types.flatMap(({ objects }) => [...objects]) : [];
      for (const object of bare) history.check(() => this.#saw(object));
      follow(frame, tickRate);
    };
    entities.despawn = (entity, reason) => {
      if (this.#guesses > 0) history.check(() => this.#lostSight(entity.object, reason));
      despawn(entity, reason);
    };
  }

  get #shown() {
    return TYPES.flatMap((type) => this.client.all(type));
  }

  /** Looks at each frame at the moment when the room sends it, or its last piece. */
  #sent(message) {
    const { history, object, faults, budget } = this.#run;
    const bytes = this.#wholeFrame(message);
    if (!bytes) return void faults.reached.add("piece");
    history.searchFrame(bytes, this.playerId, object.loaded?.room);
    const frame = decodeFrame(bytes);
    const { kind, notes, own, results = [] } = frame;
    this.#lateRecords.follow(frame);
    if (own) history.searchOwn(own, this.playerId, object.loaded.room);
    if (own?.[2]) faults.reached.add("exact others");
    if (kind === "snapshot" && this.#guesses > 0)
      faults.reached.add(notes.remaining ? "guess in a stream" : "guess in a snapshot");
    for (const result of results.filter(([, , , spawned]) => spawned)) {
      history.searchSpawned(result, this.playerId);
      faults.reached.add(kind === "snapshot" ? "keys in a snapshot" : "spawned keys");
    }
    if (notes?.remaining > 0) faults.reached.add("streamed snapshot");
    // A connection that is being closed gets its last frame whatever the budget.
    if (kind === "snapshot" && this.#holdsSeat()) budget.snapshotBegan(bytes.length);
  }

  /** Its player may have left and joined again on another socket, all in this tick. */
  #holdsSeat() {
    const { history, object } = this.#run;
    const own = this.link.socket.readAttachment();
    const isLater = (other) => other?.playerId === this.playerId && other.connectionEpoch > own?.connectionEpoch;
    const isSuperseded = [...object.sockets].some((socket) => isLater(socket.readAttachment()));
    return history.state.seats[this.playerId]?.connected && !isSuperseded;
  }

  #carryDown(honest) {
    const { dice, history, faults } = this.#run;
    history.check(() => this.#sent(honest));
    const bytes = dice.chance(this.lateness) ? this.#lateRecords.slipInto(honest) : honest;
    if (bytes !== honest) {
      this.#lateRecordsSent++;
      faults.reached.add("late record");
    }
    if (!dice.chance(this.mangling)) return [{ bytes }];
    this.#mangled = true;
    const late = { bytes, laterMs: dice.pick([60, 150, 400, 1500, 7000]) };
    const earlier = (dice.chance(0.5) ? this.#frames[0] : dice.pick(this.#frames)) ?? bytes;
    // An offer is part of one socket's handshake, and no packet about the room: an old one would only cost a reconnect.
    const echo = { bytes: decodeWire2Frame(earlier).kind === "schema" ? bytes : earlier };
    return dice.pick([[], [late], [{ bytes }, late], [{ bytes }, echo], [{ bytes }, echo]]);
  }

  #carryUp(bytes) {
    const { dice, faults } = this.#run;
    const { kind, commands = [], presses = [] } = decodeWire2Message(bytes);
    this.#run.history.check(() => auditCommands(commands));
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
    this.#run.faults.reached.add(this.#old ? "edgeroom.1" : "edgeroom.2");
    if (this.#run.playing.some((page) => page.#old !== this.#old)) this.#run.faults.reached.add("both wires");
    const unlessGuessing = (check) => checked((first, second) => this.#guesses > 0 || check.call(this, first, second));
    this.#mirror = new Mirror(client, { types: ["ledger", ...TYPES], chunks: CHUNKS }, (check) => history.check(check));
    client.on("spawn", unlessGuessing(this.#saw));
    client.on("change", unlessGuessing(this.#saw));
    client.on("despawn", unlessGuessing(this.#lostSight));
    client.on("spawn", checked(this.#callBack));
    client.on("despawn", checked(this.#callBack));
    client.on("despawn", (_entity, reason) => this.#run.faults.reached.add(reason));
    client.on("frame", checked(this.#framed));
    client.on("status", checked(this.#statusChanged));
    client.on("error", (error) => history.failures.push(error));
    client.onEvent("said", checked(this.#heard));
    client.onEvent("puff", checked(this.#puffed));
  }

  #callBack() {
    if (this.playing && this.client.status !== "closed" && this.#run.dice.chance(this.eagerness)) this.#call();
  }

  #framed() {
    const { dice, history } = this.#run;
    if (dice.chance(0.1)) this.draw();
    if (this.#guesses === 0) return;
    const shown = this.#shown;
    const tickets = shown.map(({ born }) => (born < 0 ? -born : history.entries.get(born).operation.ticket));
    const doubled = shown.find(({ born }, place) => born > 0 && shown.some((other) => other.born === -tickets[place]));
    assert(!doubled, `PR1: ${this.playerId} is shown entity ${doubled?.born} beside the guess at it`);
    this.#mirror.audit();
  }

  #saw(entity) {
    const { history } = this.#run;
    const { type, id, generation, born, stamp } = entity;
    if (type === "ledger") return;
    const { state, instance } = history.witness(stamp);
    this.#instance = instance;
    this.#stamps.set(entity, stamp);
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

  call() {
    this.#call();
    if (this.#guesses > 0) this.#mirror.audit();
  }

  /** Nothing, a guess, something in sight, or anything that any player has ever seen. */
  #drawTarget() {
    const { dice, history } = this.#run;
    const guessed = this.#guesses > 0 && dice.chance(0.5) && dice.pick(this.#shown.filter(({ id }) => id < 0));
    if (guessed) return { ref: guessed, born: guessed.born };
    const known = [...history.keys.values()].filter(({ instance }) => instance === this.#instance);
    const pool = dice.chance(0.7) ? known.filter(({ ref }) => this.client.get(ref)) : known;
    return dice.chance(0.6) ? dice.pick(pool) : undefined;
  }

  #call() {
    const { calls, faults, trace } = this.#run;
    const target = this.#drawTarget();
    const name = target?.ref.type ?? "plain";
    let guessed;
    const send = (operation) => {
      const args = target ? { ...operation, target: target.ref } : operation;
      trace?.("page", this.number, "calls", JSON.stringify(operation));
      const predicts = this.#predicted.includes(name);
      if (predicts) this.#guesses++;
      if (target?.born < 0) this.#held.add(operation);
      const answer = this.client.call(name, args);
      const answered = () => {
        this.#held.delete(operation);
        if (predicts) this.#run.history.check(() => this.#guessAnswered());
      };
      answer.then(answered, answered);
      guessed = this.#shown.find(({ born }) => born === -operation.ticket);
      return answer;
    };
    calls.send(calls.draw(this.number, target), send, ({ operation, state }) => {
      // A client that closes during a snapshot gives the results that it has, and shows nothing more.
      if (this.client.status === "closed") return;
      const entity = target && this.#session.replica.entities.shownAs(target.ref)?.object;
      const stamp = this.#guesses > 0 ? this.#stamps.get(entity) : entity?.stamp;
      const thing = state.things[operation.target];
      assert(!entity || stamp >= thing?.stamp, `CM3: ${operation.kind} resolved before its effect was shown`);
      if (target?.born < 0) faults.reached.add("named guess");
      if (guessed) this.#checkBecame(guessed, state.things[operation.serial]);
    });
  }

  /** One that its caller could not see at first has no key in the result, and comes as another object. */
  #checkBecame(guessed, { type, born, owner, hidden }) {
    const real = this.client.all(type).find((entity) => entity.born === born);
    const mustBecome = owner === this.playerId || (type === "card" && !hidden);
    if (real === guessed) this.#run.faults.reached.add("confirmed spawn");
    else assert(!real || !mustBecome, `PR1: the guess at ${type} ${born} did not become it`);
  }

  /** With the last answer, all that is shown is the room's, unless a snapshot has yet to reach it (FL4). */
  #guessAnswered() {
    this.#run.faults.reached.add("guess");
    if (--this.#guesses > 0) return;
    this.#mirror.audit();
    if (this.#session.replica.streaming) return;
    for (const entity of this.#shown) {
      assert(entity.id >= 0 && entity.stamp > 0, `PR1: a guess is left on ${entity.type} ${entity.id}`);
      this.#saw(entity);
    }
  }

  /** `edgeroom.1` has no attachments, and a snapshot that streams may have reached a child and not yet its parent. */
  draw() {
    const { history, faults } = this.#run;
    const placed = this.#shown.filter(({ type }) => type !== "card");
    const knowsLinks = !this.#old && !this.#session.replica.streaming;
    const linkOf = (entity) => {
      const thing = knowsLinks && history.entries.get(this.#stamps.get(entity))?.state.things[entity.born];
      const parent = thing?.parent && placed.find(({ born }) => born === thing.parent);
      return parent ? { parent, offset: thing.offset } : undefined;
    };
    if (auditPoses(this.client, placed, linkOf, this.playerId) > 0) faults.reached.add("drawn rider");
  }

  steer() {
    const { pick, chance } = this.#run.dice;
    const knock = chance(0.3);
    if (knock) this.#knocks++;
    this.client.setInput({ dx: pick([-1, 0, 0.5, 1]), dz: pick([-1, 0, 0, 1]), ...(knock && { knock }) });
  }

  /**
   * Ends the link's faults. The room learns of a lost command from the gap that it leaves, so one more has to follow. None
   * can follow a call that waits for a guess's key, so then the socket goes, as a real one would have with the command.
   */
  mend() {
    this.mangling = this.messageLoss = this.lateness = this.eagerness = 0;
    this.link.restore();
    this.link.delay(0);
    this.link.bandwidth(Infinity);
    if (this.#lostCommand && this.playing) this.call();
    if (this.#lostCommand && this.#held.size > 0) {
      this.link.cut();
      this.link.restore();
    }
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
    this.#mirror.audit();
    this.draw();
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
