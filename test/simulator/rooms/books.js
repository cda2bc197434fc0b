// Where every entity, coin, seat and letter is, going by the deeds that rooms have committed. Each deed is checked as it
// is entered, so a broken promise fails at the commit that breaks it. audit.js compares the real rooms with this.
import assert from "node:assert/strict";
import { NAMES, NOWHERE, VAULT } from "./game.js";

const MAIL = "the mail";

export class Books {
  /** By UUID: a room's name, or the mail. */
  places = new Map();
  minted = 0;
  /** `seats` has each player's journey: a hero, from its `onJoin` to the end of its last seat. */
  rooms = new Map(NAMES.map((name) => [name, { gold: 0, stamp: 0, closing: false, closed: false, seats: new Map() }]));
  /** By hero. */
  journeys = new Map();
  letters = new Map();
  /** By ticket: where each order ran, and its result. */
  orders = new Map();
  kicked = new Set();
  /** Players who have had two journeys at once. A room keeps one forward per player, so those can cross. */
  doubled = new Set();
  /** The rooms that have died often enough for a letter to be blamed (FL6). */
  blaming = new Set();
  #lastTaken = new Map();
  #reach;

  constructor(reach) {
    this.#reach = reach;
  }

  get unanswered() {
    return [...this.letters.values()].filter(({ state }) => state === "sent");
  }

  uuidsIn(name) {
    return [...this.places].filter(([, place]) => place === name).map(([uuid]) => uuid);
  }

  /** A closing room takes no hello from the tick before its seats end. */
  isClosingOn(hero) {
    return this.rooms.get(this.places.get(hero))?.closing === true;
  }

  enter(name, deed) {
    const room = this.rooms.get(name);
    room.stamp = deed.serial;
    this[deed.kind](name, deed, room);
    this.#reach(`deed ${deed.kind}`);
  }

  /** The room before it, if there was one, has to have gone empty. */
  create(name) {
    const room = this.rooms.get(name);
    const left = { uuids: this.uuidsIn(name), gold: room.gold, seats: room.seats.size };
    assert.deepEqual(left, { uuids: [], gold: 0, seats: 0 }, `XR4: ${name} was erased with something in it`);
    if (room.closing) this.#reach("created again");
    Object.assign(room, { stamp: 0, closing: false });
  }

  order(name, { ticket, serial }) {
    assert(!this.orders.has(ticket), `CM2: order ${ticket} ran twice`);
    this.orders.set(ticket, { name, serial });
  }

  kick(_name, { playerId }) {
    this.kicked.add(playerId);
  }

  close(_name, _deed, room) {
    room.closing = room.closed = true;
  }

  mint(name, { goods: [{ uuid, gold }] }, room) {
    assert(!this.places.has(uuid), `XR2: ${uuid} was given out twice`);
    this.places.set(uuid, name);
    this.minted += gold;
    room.gold += gold;
  }

  join(name, deed, room) {
    const { playerId, goods } = deed;
    const others = [...this.journeys.values()].filter((other) => other.playerId === playerId && !other.ended);
    const leadsOn = ({ visited, hero }) => visited.has(name) && !this.isClosingOn(hero);
    const mustForward = !this.doubled.has(playerId) && others.some(leadsOn);
    assert(!mustForward, `XR3: ${playerId} joined ${name} afresh, and should have been sent onward`);
    if (others.length > 0) this.doubled.add(playerId);
    const journey = { playerId, hero: goods[0].uuid, visited: new Set(), ended: false };
    this.journeys.set(journey.hero, journey);
    this.mint(name, deed, room);
    this.#seat(name, journey);
  }

  leave(name, { playerId, avatar }, { seats }) {
    const { journey, departure } = seats.get(playerId);
    assert(!departure, `XR3: the seat of ${playerId} in ${name} ended before its transfer was answered`);
    assert.equal(avatar, journey.hero, `XR2: ${playerId} left ${name} without their hero`);
    journey.ended = true;
    seats.delete(playerId);
  }

  send(name, { letter: id, to, spoil, goods, gold = 0, prize = null }, room) {
    const ifCarried = (uuid) => (goods.some((good) => good.uuid === uuid) ? uuid : null);
    const contents = {
      goods: goods.map((good) => ({ ...good, wields: ifCarried(good.wields), rides: ifCarried(good.rides) })),
      gold,
    };
    const letter = { id, from: name, to, spoil, state: "sent", contents: { ...contents, prize: ifCarried(prize) } };
    this.letters.set(id, letter);
    this.#move(goods, name, MAIL);
    room.gold -= worthOf(contents);
    if (contents.goods.some(({ wields }) => wields)) this.#reach("carried reference");
    for (const { rides } of goods) if (rides) this.#reach(ifCarried(rides) ? "carried rider" : "parted rider");
    return letter;
  }

  receive(name, deed) {
    const letter = this.letters.get(deed.letter);
    assert(letter, `XR1: letter ${deed.letter} took effect before its sender's commit`);
    const pair = `${deed.from} to ${name}`;
    assert.equal(pair, `${letter.from} to ${letter.to}`, `XR1: letter ${letter.id} went astray`);
    this.#unpack(name, letter, deed, "taken");
    assert(letter.id > (this.#lastTaken.get(pair) ?? 0), `XR1: letter ${letter.id} from ${pair} was overtaken`);
    this.#lastTaken.set(pair, letter.id);
    return letter;
  }

  takeBack(name, deed, _room, letter = this.letters.get(deed.letter)) {
    assert.equal(name, letter.from, `XR1: letter ${letter.id} came back to another room`);
    this.#unpack(name, letter, deed, "returned");
    assert(this.#mayRefuse(letter, deed.code), `XR1: ${letter.to} refused letter ${letter.id} with ${deed.code}`);
    this.#reach(`refused ${deed.code}`);
  }

  depart(name, deed, room) {
    const seat = room.seats.get(deed.playerId);
    seat.departure = Object.assign(this.send(name, deed, room), { journey: seat.journey });
  }

  arrive(name, deed) {
    const { journey } = this.receive(name, deed);
    assert.equal(deed.avatar, journey.hero, `XR3: ${journey.playerId} arrived with another avatar`);
    this.#seat(name, journey);
  }

  gone(name, { playerId, to, avatar }, { seats }) {
    const { departure } = seats.get(playerId);
    assert(departure?.state === "taken" && departure.to === to, `XR3: ${playerId} left ${name}, and is not in ${to}`);
    assert(!avatar, `XR2: ${playerId} has an avatar in both ${name} and ${to}`);
    seats.delete(playerId);
  }

  stay(name, deed, room) {
    const seat = room.seats.get(deed.playerId);
    assert(seat.departure, `XR3: a transfer of ${deed.playerId} failed twice`);
    assert.equal(deed.avatar, seat.journey.hero, `XR2: ${deed.playerId} did not get their avatar back`);
    this.takeBack(name, deed, room, seat.departure);
    seat.departure = undefined;
  }

  #seat(name, journey) {
    const { seats } = this.rooms.get(name);
    assert(!seats.has(journey.playerId), `XR3: ${journey.playerId} has two seats in ${name}`);
    seats.set(journey.playerId, { journey });
    journey.visited.add(name);
  }

  #unpack(name, letter, { goods, gold = 0, prize = null }, state) {
    assert.equal(letter.state, "sent", `XR1: letter ${letter.id} was ${letter.state}, and then ${state}`);
    assert.deepEqual({ goods, gold, prize }, letter.contents, `XR2: letter ${letter.id} changed on the way`);
    letter.state = state;
    this.#move(goods, MAIL, name);
    this.rooms.get(name).gold += worthOf(letter.contents);
  }

  #move(goods, from, to) {
    for (const { uuid } of goods) {
      assert.equal(this.places.get(uuid), from, `XR2: ${uuid} is in ${from} and in ${this.places.get(uuid)}`);
      this.places.set(uuid, to);
    }
  }

  #mayRefuse({ to, spoil, journey }, code) {
    const reasons = {
      spoiled: spoil === "refuse",
      internal: spoil === "throw" || this.blaming.has(to),
      not_found: to === NOWHERE || to === "keep",
      room_closed: this.rooms.get(to).closed,
      too_many_entities: to === "cave",
      no_entry: journey && to === VAULT,
      room_full: journey,
      already_seated: journey?.visited.has(to) || this.doubled.has(journey?.playerId),
    };
    return reasons[code];
  }
}

function worthOf({ goods, gold }) {
  return goods.reduce((sum, good) => sum + good.gold, gold);
}
