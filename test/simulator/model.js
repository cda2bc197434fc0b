// The room as the contract describes it, in plain objects. A state is never changed: each operation gives a new one.
import assert from "node:assert/strict";
import { cargoOf, KEYS, MATERIALS, offsetOf, secret, TEAMS, TYPES } from "./game.js";

export const EMPTY = {
  ...{ things: {}, seats: {}, fills: [], timers: {}, tasks: {}, tickets: {} },
  ...{ scores: [], heard: [], open: true },
};

export function teamOf(state, thing) {
  return thing.team ?? state.seats[thing.owner]?.team ?? null;
}

/** Whether a player may know of a thing, wherever it is. */
export function permitted(thing, playerId, { guarded }) {
  return thing.owner === playerId || !(guarded && thing.hidden && ["crate", "card"].includes(thing.type));
}

/** The text fields of a thing that a player who sees it may read. */
export function readable(state, thing, playerId) {
  if (thing.owner === playerId) return ["label", "plan", "purse", "stash"];
  const team = teamOf(state, thing);
  return team !== null && team === state.seats[playerId]?.team ? ["label", "plan"] : ["label"];
}

/** What a thing is attached to. Destroying a parent detaches its children. */
export const parentOf = (state, thing) => state.things[thing.parent];

function add(state, type, { serial, ticket, x, z, bulk }, owner = null) {
  const thing = { type, born: serial, stamp: serial, hidden: false, load: [], bag: [], stash: [], owner, team: null };
  for (const field of ["label", "purse", "plan", "mind"]) thing[field] = secret(field, serial);
  thing.cargo = type === "hero" ? "" : cargoOf({ serial, bulk });
  // `at` is known only for what has not moved since it was put somewhere.
  if (type === "crate" || type === "door") thing.at = [x + 0.5, z + 0.5];
  if (type === "door") thing.shut = false;
  state.things[serial] = Object.assign(thing, { ticket });
}

function changeSeat(state, id, changes) {
  if (state.seats[id]) state.seats[id] = { ...state.seats[id], ...changes };
}

/** Maps and tables are lists of pairs here. Without a value, the key is taken out. */
function withPair(pairs, key, value) {
  if (value === undefined) return pairs.filter(([other]) => other !== key);
  const place = pairs.findIndex(([other]) => other === key);
  return place < 0 ? [...pairs, [key, value]] : pairs.with(place, [key, value]);
}

/** The table's rows in order of a field, and of key among equals. */
export function scoresBy({ scores }, field) {
  return scores.toSorted(([a, left], [b, right]) => (field ? left[field] - right[field] : 0) || (a < b ? -1 : 1));
}

const openly = (changes) => (state, operation, thing) => {
  state.things[thing.born] = { ...thing, stamp: operation.serial, ...changes(operation, thing, state) };
};

function attach(state, operation, child, parent) {
  let above = parent;
  while (above && above !== child) above = parentOf(state, above);
  assert.equal(Boolean(operation.cyclic), above === child, "PR3: a cycle was allowed, or found where there is none");
  const link = above ? {} : { parent: parent.born, offset: offsetOf(operation), at: undefined };
  state.things[child.born] = { ...child, stamp: operation.serial, ...link };
}

function listeners({ seats }, { n, who }) {
  const ids = Object.keys(seats);
  if (n % 3 === 1) return ids.filter((id) => id === who);
  return n % 3 === 2 ? ids.filter((id) => seats[id].team === TEAMS[n & 1]) : ids;
}

function tell(state, { serial }, ids) {
  state.heard = ids;
  for (const id of ids) changeSeat(state, id, { events: [...state.seats[id].events, serial] });
}

const outcomes = {
  create: (state, operation) => add(state, "card", operation),
  join(state, operation) {
    const { actor, serial, n } = operation;
    assert(state.open || !operation.needsOpen, `MM1: ${actor} was matched into a room that had closed its listing`);
    assert(!state.seats[actor], `CM6: onJoin ran twice for ${actor}`);
    state.seats[actor] = { since: serial, hero: serial, team: TEAMS[n], connected: true, events: [], knocks: 0 };
    add(state, "hero", operation, actor);
  },
  leave(state, { actor }) {
    delete state.things[state.seats[actor].hero];
    delete state.seats[actor];
  },
  disconnect(state, { actor }) {
    assert(state.seats[actor].connected, `CM6: onDisconnect ran twice for ${actor}`);
    changeSeat(state, actor, { connected: false });
  },
  reconnect(state, { actor }) {
    assert(!state.seats[actor].connected, `CM6: onReconnect ran for ${actor}, who was connected`);
    changeSeat(state, actor, { connected: true });
  },
  knock: (state, { actor }) => changeSeat(state, actor, { knocks: state.seats[actor].knocks + 1 }),
  respawn(state, operation) {
    if (!state.seats[operation.who]) return;
    delete state.things[state.seats[operation.who].hero];
    add(state, "hero", operation, operation.who);
    changeSeat(state, operation.who, { hero: operation.serial });
  },
  side: (state, { who, n }) => changeSeat(state, who, { team: TEAMS[n % 3] }),
  gaze: (state, { who, n, x, z }) => changeSeat(state, who, { gaze: n % 2 ? [x, z] : undefined, follows: undefined }),
  follow: (state, { who }, thing) => changeSeat(state, who, { gaze: undefined, follows: thing.born }),
  kick: (state, { who }) => changeSeat(state, who, { kicked: true }),
  close: (state) => Object.assign(state, { closing: true }),
  goodbye(state) {
    assert(state.closing && !state.told, "HB4: onClose ran twice, or in an open room");
    state.told = true;
  },

  make(state, operation) {
    const { n, who, serial } = operation;
    add(state, TYPES[1 + (n % 3)], operation, n & 4 ? who : null);
    state.things[serial].hidden = n % 7 === 0;
  },
  smash: (state, _deed, thing) => delete state.things[thing.born],
  confide(state, { serial, n }, thing) {
    const field = ["purse", "plan", "mind"][n % 3];
    state.things[thing.born] = { ...thing, [field]: secret(field, serial) };
  },
  relabel: openly(({ serial, n, bulk }) => ({
    cargo: cargoOf({ serial, bulk }),
    label: secret("label", serial),
    load: [0, 1, 2].slice(0, n % 4).map((note) => ({ weight: n / 4, note })),
  })),
  stow: openly(({ n, serial }, { bag }) => {
    const marks = [...(new Map(bag).get(KEYS[n % 6])?.marks ?? []), serial];
    const value = { count: n, marks: marks.length > 3 ? marks.slice(1) : marks };
    return { bag: withPair(bag, KEYS[n % 6], n % 5 === 0 ? undefined : value) };
  }),
  stash(state, { n, serial }, thing) {
    state.things[thing.born] = { ...thing, stash: withPair(thing.stash, KEYS[n % 3], secret("stash", serial)) };
  },
  shuffle: openly(({ n }, { load }) => {
    const [head, tail] = [load.slice(0, n % 4), load.slice((n % 4) + (n % 3 === 0 ? 1 : 0))];
    return { load: [...head, ...(n % 2 ? [{ weight: n, note: n }] : []), ...tail].slice(0, 4) };
  }),
  hide: openly((_deed, { hidden }) => ({ hidden: !hidden })),
  give: openly(({ who, n }) => ({ owner: n % 4 ? who : null })),
  enlist: openly(({ n }) => ({ team: TEAMS[n % 3] })),
  toss: openly(({ x, z }, thing, state) =>
    thing.type === "hero" || thing.driven || parentOf(state, thing) ? {} : { at: [x + 0.5, z + 0.5] },
  ),
  shove: openly(() => ({ at: undefined })),
  swing: openly((_deed, { shut }) => ({ shut: !shut })),
  drive: openly(({ actor }) => ({ owner: actor, driven: true, at: undefined })),
  board: (state, operation, thing) => attach(state, operation, state.things[state.seats[operation.actor].hero], thing),
  hitch(state, operation, thing) {
    const placed = Object.values(state.things).filter(({ type }) => type !== "card");
    attach(state, operation, thing, placed[operation.n % placed.length]);
  },
  unhitch: openly(() => ({ parent: undefined })),

  build(state, { x, z, n }) {
    const one = [x, n % 9, z];
    const box = n % 5 < 2 ? { min: one, max: one } : { min: [x, 0, z], max: [x + (n % 20), n % 9, z + (n % 7)] };
    state.fills = [...state.fills, { ...box, material: MATERIALS[n % MATERIALS.length] }];
  },
  paste(state, { x, z, n }) {
    state.fills = [...state.fills, { min: [x, 3, z], max: [x, 3, z], material: `dye${n % 8}` }];
  },

  say: (state, operation) => tell(state, operation, listeners(state, operation)),
  gossip(state, operation, card, options) {
    tell(
      state,
      operation,
      Object.keys(state.seats).filter((id) => permitted(card, id, options)),
    );
  },
  puff: (state, operation) => Object.assign(state, { heard: listeners(state, operation) }),
  wind(state, { serial, n, atMs }) {
    if (n % 5 !== 0) state.timers = { ...state.timers, [serial]: atMs + n * n * 3 };
  },
  ring(state, operation) {
    const { [operation.source]: dueAtMs, ...others } = state.timers;
    assert(dueAtMs <= operation.atMs, `CM7: timer ${operation.source} rang twice, early, or after it was cancelled`);
    state.timers = others;
    tell(state, operation, Object.keys(state.seats));
  },
  score(state, { n, x, serial, ranking }) {
    const points = (new Map(state.scores).get(KEYS[n % 6])?.points ?? 0) + (x % 3);
    state.scores = withPair(state.scores, KEYS[n % 6], n % 7 === 0 ? undefined : { points, serial });
    const best = scoresBy(state, "points").reverse().slice(0, 4);
    assert.deepEqual(ranking, [...new Map(best).keys()], "DT3: a handler was given the wrong ranking");
  },
  errand: (state, { serial }) => Object.assign(state, { tasks: { ...state.tasks, [serial]: true } }),
  report(state, { source }) {
    const { [source]: started, ...others } = state.tasks;
    assert(started, `CM7: task ${source} ended twice`);
    state.tasks = others;
  },
  list: (state, { n }) => Object.assign(state, { open: n % 2 === 0 }),
};

/** The state after an operation. Throws if the room should never have let the operation happen. */
export function apply(before, operation, options) {
  const { kind, actor, caller, ticket, born, target } = operation;
  const state = { ...before, things: { ...before.things }, seats: { ...before.seats }, heard: [] };
  const thing = state.things[target];
  assert(!actor || kind === "join" || state.seats[actor], `CM6: ${actor} did ${kind} without a seat`);
  if (ticket) {
    assert(ticket > (state.tickets[caller] ?? 0), `CM2: call ${ticket} ran twice, or out of order`);
    assert(!state.closing, `HB4: call ${ticket} ran in a closing room`);
    state.tickets = { ...state.tickets, [caller]: ticket };
  }
  if (born) {
    const isMeant = born > 0 ? target === born : thing?.ticket === -born;
    assert(thing && isMeant, `ID5: call ${ticket} meant entity ${born} and reached ${target}`);
    assert(permitted(thing, actor, options), `DS4: ${actor} named entity ${born}, which is hidden`);
  }
  outcomes[kind](state, operation, thing, options);
  return state;
}

/** A chunk's cells, as the places of their materials in a list of names. */
export function cellsOf({ fills }, cx, cz, names) {
  const cells = new Uint16Array(4096);
  for (const { min, max, material } of [{ min: [-48, 0, -16], max: [20, 1, 15], material: "stone" }, ...fills]) {
    const [left, right] = [Math.max(min[0] - cx * 16, 0), Math.min(max[0] - cx * 16, 15)];
    if (left > right) continue;
    for (let z = Math.max(min[2] - cz * 16, 0); z <= Math.min(max[2] - cz * 16, 15); z++) {
      for (let y = min[1]; y <= max[1]; y++) {
        cells.fill(names.indexOf(material), left + 16 * z + 256 * y, right + 1 + 16 * z + 256 * y);
      }
    }
  }
  return cells;
}
