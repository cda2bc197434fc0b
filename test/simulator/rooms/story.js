// What happens in one seed: rounds of trade and travel under random faults, each followed by rest and an audit.
import { DEPLOYS, NAMES, NOWHERE, PLAYABLE, PLAYERS, VAULT } from "./game.js";
import { HOOKS } from "./rules.js";
import { Run } from "./run.js";

const WRITES = ["fence", "create", "journal", "meta", "receipts", "forwards", "drop"];
/** `post`, `reply` and `notice` come between a commit and what it lets out: a batch, its answer, or a client's way onward. */
export const STEPS = [...HOOKS, ...WRITES, "read", "post", "reply", "notice", "send", "close", "attach", "alarm"];
const MAIL_STEPS = ["journal", "receipts", "forwards", "post", "reply", "notice"];

/** Plays a seed, and throws if a promise of the contract is broken. Returns what it reached. */
export async function simulateRooms(seed, log) {
  const run = new Run(seed, log);
  const { dice, books } = run;
  do {
    await play(run, dice.int(8, 22));
    await run.settle();
    run.audit();
  } while (dice.chance(0.1));
  return { reached: run.reached, callsDone: run.callsDone, letters: books.letters.size };
}

async function play(run, beats) {
  const { dice, sites, roads } = run;
  const unrest = dice.pick([0.1, 0.3, 0.6]);
  for (const road of roads.all) road.mangling = dice.pick([0, 0, unrest / 3]);
  for (const site of sites.values()) if (dice.chance(unrest)) aim(run, site);
  if (dice.chance(0.7)) createKeep(run);
  for (let beat = 0; beat < beats; beat++) {
    const absent = PLAYERS.filter((id) => !run.pages.some((page) => page.playerId === id && !page.ended));
    if (dice.chance(absent.length / 3)) comeBack(run, dice.pick(absent));
    for (const page of run.playing) {
      while (dice.chance(0.35)) call(run, page);
      if (dice.chance(0.08)) page.client.setInput({ dx: dice.pick([-1, 0, 0, 1]) });
      if (dice.chance(0.4)) page.draw();
    }
    if (dice.chance(0.25)) operate(run);
    if (dice.chance(unrest)) disturb(run, PAGE_FAULTS, dice.pick(run.playing));
    if (dice.chance(unrest / 2)) disturb(run, ROAD_FAULTS, dice.pick(roads.all));
    if (dice.chance(unrest)) aim(run, sites.get(dice.pick(NAMES)));
    if (dice.chance(unrest / 2)) disturb(run, ROOM_FAULTS, sites.get(dice.pick(NAMES)));
    await run.pass(dice.chance(0.02) ? 7000 : dice.pick([30, 70, 100, 100, 250, 400]));
    run.auditAwake();
  }
}

function drawOrder(run, kinds) {
  const { pick, chance, int } = run.dice;
  const anywhere = () => pick(chance(0.85) ? PLAYABLE : [VAULT, NOWHERE]);
  return {
    kind: pick(kinds),
    ticket: run.nextSerial(),
    to: anywhere(),
    onward: chance(0.2) ? anywhere() : "",
    who: pick(PLAYERS),
    n: int(1, 15),
    hops: chance(0.07) ? 7 : pick([0, 0, 1]),
    spoil: chance(0.12) ? pick(["refuse", "refuse", "throw"]) : chance(0.01) ? "kill" : "no",
  };
}

function call(run, page) {
  const order = drawOrder(run, ["go", "go", "go", "send", "send", "forge", "forge", "hitch", "hitch", "wait"]);
  ambush(run, run.sites.get(page.client.name), order);
  page.call(order);
}

/** Aims at the rare steps that an order leads to, which a random aim seldom meets. */
function ambush(run, site, { kind, spoil }) {
  const afterRefusal = { go: ["onTransferFailed"], send: ["onUndelivered"] }[kind];
  const steps = kind === "close" ? ["onClose", "drop"] : spoil !== "no" && afterRefusal;
  if (steps && site.mayBeStopped && run.dice.chance(0.3)) {
    site.faults.arm({ step: run.dice.pick(steps), skip: 0, how: run.dice.pick(["crash", "evict"]) });
  }
}

function createKeep({ sites }) {
  sites.get("keep").request((lifecycle) => lifecycle.create());
}

function operate(run) {
  const { dice, sites } = run;
  const site = sites.get(dice.pick([...PLAYABLE, VAULT]));
  const ofPlayers = site.name === VAULT ? [] : ["banish", "banish", "kick", "close"];
  const order = drawOrder(run, ["send", "send", "forge", ...ofPlayers]);
  site.trace?.("is ordered", JSON.stringify(order));
  ambush(run, site, order);
  site.request((lifecycle) => lifecycle.act("order", order));
  if (dice.chance(0.2)) createKeep(run);
}

/** Mostly by the URL of a room that the player's hero has been in, and otherwise by any. */
function comeBack(run, playerId) {
  const { dice, books } = run;
  const journey = [...books.journeys.values()].findLast((each) => each.playerId === playerId);
  const url = dice.pick(journey && dice.chance(0.9) ? [...journey.visited] : ["town", "town", ...PLAYABLE]);
  run.open(playerId, url).link.delay(dice.pick([0, 0, 40, 200]));
}

function disturb(run, faults, target) {
  if (!target) return;
  const fault = run.dice.pick(Object.keys(faults));
  run.trace?.(fault, target.label ?? target.name ?? target.ends.join(" and "));
  run.reached.add(fault);
  faults[fault](target, run);
}

const outageMs = ({ dice }) => dice.pick([50, 300, 1000, 2500, 6000]);

function interrupt(page, run, how) {
  page.link[how]();
  run.clock.setTimer(() => page.ended || page.link.restore(), outageMs(run));
}

const PAGE_FAULTS = {
  offline: (page, run) => interrupt(page, run, "cut"),
  stall: (page, run) => interrupt(page, run, "stall"),
  lag: ({ link }, { dice }) => link.delay(dice.int(0, 300), dice.int(0, 100)),
  quit: (page) => page.leave(),
  secondTab: (page, run) => comeBack(run, page.playerId),
  reload(page, run) {
    page.vanish(run.dice.chance(0.8));
    run.open(page.playerId, page.url);
  },
};

function block({ link }, run, how) {
  link[how]();
  run.clock.setTimer(() => link.restore(), outageMs(run));
}

const ROAD_FAULTS = {
  cutLink: (road, run) => block(road, run, "cut"),
  loseReplies: (road, run) => block(road, run, "loseReplies"),
  slowLink: ({ link }, { dice }) => link.delay(dice.int(0, 300), dice.int(0, 200)),
  mangle: (road) => Object.assign(road, { mangling: 0.5 }),
};

const ROOM_FAULTS = {
  crash: (site) => site.stop("crash"),
  evict: (site) => site.stop("evict"),
  hibernate: (site) => site.hibernate(),
  redeploy: (site, { dice }) => site.mayBeStopped && site.redeploy(dice.int(1, DEPLOYS.length - 1)),
  repeatAlarm: ({ faults }) => faults.ringAlarm(),
  buildIndex: (site, run) => Object.assign(site, { indexReadyAtMs: run.clock.now() + outageMs(run) }),
};

export const FAULTS = Object.keys({ ...PAGE_FAULTS, ...ROAD_FAULTS, ...ROOM_FAULTS });

function aim({ dice: { pick, chance } }, site) {
  if (!site.mayBeStopped) return;
  const step = pick(chance(0.5) ? MAIL_STEPS : STEPS);
  const target = chance(0.15) ? { entry: "mail", skip: pick([0, 2, 5, 9, 20]) } : { step, skip: pick([0, 0, 0, 1, 2]) };
  const writes = target.entry || WRITES.includes(step);
  site.faults.arm({ ...target, how: pick(["crash", "evict", writes ? "fail" : "evict"]) });
}
