// What happens in one seed: rounds of play under random faults, a stop in one cell of the lifecycle table, and audits.
import assert from "node:assert/strict";
import { offerProtocols } from "../../src/protocol/handshake.ts";
import { encodeMessage } from "../../src/protocol/wire-1/messages.ts";
import { ENTRIES, STATES, STEPS } from "./fault-injector.js";
import { PLAYERS } from "./game.js";
import { Run } from "./run.js";

const DAY_MS = 86_400_000;

/** Steps that a random aim can miss in hundreds of seeds, each with what leads to it. */
const RARE_STEPS = [
  { step: "action", lead: (run) => run.act() },
  { step: "rows", lead: (run) => run.act({ kind: "score", n: 1, spoil: "no" }) },
  { step: "motion", lead: (run) => run.act({ kind: "make", n: 3, spoil: "no" }) },
  { step: "history", lead: (run) => run.act() },
  {
    step: "indexes",
    lead: (run) => {
      run.redeploy();
      run.clock.setTimer(() => run.act(), 1);
    },
  },
];

/** Plays a seed, and throws if a promise of the contract is broken. Returns what it reached. */
export async function simulate(seed, log) {
  const run = new Run(seed, log);
  const { dice } = run;
  const state = STATES[seed % STATES.length];
  const entry = ENTRIES[Math.floor(seed / STATES.length) % ENTRIES.length];
  if (dice.chance(0.1)) run.faults.arm(aimAt(dice, { step: dice.pick(["onCreate", "create", "onBoot", "generate"]) }));
  await play(run, dice.int(8, 24));
  await stopWhileSettling(run);
  await stopInCell(run, state, entry);
  await play(run, dice.int(2, 10));
  if (dice.chance(0.2)) await close(run, dice.pick(["onClose", "onLeave", "close", "drop", "free"]));
  await settleAndAudit(run);
  if (dice.chance(0.2)) await desert(run);
  if (seed % 5 === 0) await stopInRareStep(run, RARE_STEPS[(seed / 5) % RARE_STEPS.length]);
  if (run.options.limits.stateBytes < 1 << 26 && dice.chance(0.2)) await overfill(run);
  return { reached: run.faults.reached, callsDone: run.calls.done, replicasAudited: run.replicasAudited };
}

/** The steps that come after a wait, which the faults of a busy round seldom live to see. */
async function stopWhileSettling(run) {
  const { dice } = run;
  const step = dice.pick(["timer", "task", "pages", "regions", "meta", "alarm", "onDisconnect", "onReconnect"]);
  const page = dice.pick(run.playing);
  if (step === "timer" || step === "task") run.act({ kind: step === "timer" ? "wind" : "errand" });
  if (step.startsWith("on") && page) page.link.cut();
  await settleAndAudit(run, aimAt(dice, { step, skip: step === "meta" ? dice.int(0, 7) : 0 }));
}

async function stopInRareStep(run, { step, lead }) {
  lead(run);
  await settleAndAudit(run, aimAt(run.dice, { step, skip: 0 }));
}

async function overfill(run) {
  for (let cards = 0; cards < 12; cards++) run.act({ kind: "make", n: 1, spoil: "no" });
  await settleAndAudit(run);
}

async function settleAndAudit(run, aim) {
  await run.settle(aim);
  if (run.dice.chance(0.2)) run.object.evict();
  await run.audit();
}

function aimAt({ pick }, target) {
  const writes =
    target.entry ||
    ["fence", "create", "journal", "pages", "regions", "meta", "rows", "indexes", "history", "drop"].includes(
      target.step,
    );
  return {
    skip: pick(target.entry ? [0, 1, 3, 8, 20] : [0, 0, 0, 1, 2]),
    how: pick(["crash", "evict", writes ? "fail" : "evict"]),
    ...target,
  };
}

async function play(run, beats) {
  const { dice } = run;
  const unrest = dice.pick([0.1, 0.3, 0.6]);
  for (let beat = 0; beat < beats; beat++) {
    const absent = PLAYERS.filter((id) => !run.pages.some((page) => page.playerId === id && !page.ended));
    if (absent.length > 0 && dice.chance(absent.length / 4)) arrive(run, dice.pick(absent));
    for (const page of run.playing) {
      while (dice.chance(0.4)) page.call();
      if (dice.chance(0.15)) page.steer();
      if (dice.chance(0.4)) page.draw();
    }
    if (dice.chance(0.1)) run.act();
    if (dice.chance(unrest)) disturbLink(run);
    if (dice.chance(unrest / 2)) disturbRoom(run);
    await run.pass(dice.pick([30, 70, 100, 100, 100, 250]));
  }
}

/** By URL, or by a match that the player may be slow to follow, or never follow. */
function arrive(run, playerId) {
  const { dice } = run;
  if (dice.chance(0.7)) run.open(playerId);
  else if (run.match(playerId) && dice.chance(0.8)) run.open(playerId, true).link.delay(dice.pick([0, 0, 200]));
}

const LINK_FAULTS = {
  cut: ({ link }, run) => interrupt(run, link, "cut"),
  stall: ({ link }, run) => interrupt(run, link, "stall"),
  delay: ({ link }, { dice }) => link.delay(dice.int(0, 300), dice.int(0, 100)),
  narrow: ({ link }, { dice }) => link.bandwidth(dice.pick([800, 4000, 40_000])),
  flood(page, { dice }) {
    for (let calls = dice.int(8, 20); calls > 0; calls--) page.call();
  },
  mangle: (page) => Object.assign(page, { mangling: 0.15 }),
  shred: (page) => Object.assign(page, { mangling: 0.5 }),
  loseMessages: (page) => Object.assign(page, { messageLoss: 0.3 }),
  lateRecords: (page) => Object.assign(page, { lateness: 0.6 }),
  callBack: (page) => Object.assign(page, { eagerness: 0.1 }),
  leave: (page) => page.leave(),
  secondTab: (page, run) => run.open(page.playerId),
  reload(page, run) {
    page.vanish(run.dice.chance(0.7));
    run.open(page.playerId);
  },
};

function interrupt(run, link, how) {
  link[how]();
  const restore = () => run.pages.some((page) => page.link === link && !page.ended) && link.restore();
  run.clock.setTimer(restore, run.dice.pick([50, 300, 1000, 2500, 4000]));
}

function disturbLink(run) {
  const page = run.dice.pick(run.playing);
  const fault = run.dice.pick(Object.keys(LINK_FAULTS));
  run.trace?.(fault, page?.playerId);
  if (page) LINK_FAULTS[fault](page, run);
}

const ROOM_FAULTS = {
  crash: ({ object }) => object.crash(),
  evict: ({ object }) => object.evict(),
  fence: ({ faults }) => faults.fence(),
  redeploy: (run) => run.redeploy(),
  repeatAlarm: ({ faults }) => faults.ringAlarm(),
  inspect: (run) => run.inspect(),
};

function disturbRoom(run) {
  const { dice, faults } = run;
  if (dice.chance(0.55)) return faults.arm(aimAt(dice, { step: dice.pick([...STEPS, "journal", "journal", "send"]) }));
  const fault = dice.pick(Object.keys(ROOM_FAULTS));
  run.trace?.(fault);
  ROOM_FAULTS[fault](run);
}

/** With a task under way, so that the room is closing for some time. */
async function close(run, step) {
  run.trace?.("closing");
  run.faults.arm(step && aimAt(run.dice, { step, skip: 0 }));
  run.act({ kind: "errand", n: 31, spoil: "no" });
  run.act({ kind: "close", spoil: "no" });
  await run.until(() => run.faults.state === "closing", 500, 20);
  if (step) await run.until(() => !run.faults.armed, 3000);
}

/** How a settled room is brought into each state. */
const APPROACHES = {
  async absent(run) {
    await close(run);
    await run.settle();
  },
  ticking: (run) => run.act(),
  async resting(run) {
    run.act({ kind: "list" });
    await run.until(() => run.faults.state === "resting", 2000);
  },
  parked: (run) => run.settle(),
  async hibernated(run) {
    await run.settle();
    if (run.dice.chance(0.2)) run.redeploy();
    else run.object.evict();
  },
  closing: (run) => close(run),
  async fenced(run) {
    if (run.dice.chance(0.5)) await APPROACHES.resting(run);
    run.faults.fence();
  },
};

async function stopInCell(run, state, entry) {
  const { dice, faults } = run;
  run.trace?.("heading for", state, entry);
  await APPROACHES[state](run);
  const page = dice.pick(run.playing.filter(({ client }) => client.status === "connected"));
  faults.arm(aimAt(dice, { entry }));
  if (entry === "join") run.open(dice.pick(PLAYERS));
  else if (entry === "alarm") faults.ringAlarm();
  else if (entry === "rpc") run.act();
  else if (entry === "http") run.inspect();
  else if (!page || state === "closing") visit(run, entry);
  else if (entry === "message") page.call();
  else interrupt(run, page.link, "cut");
  await run.pass(1);
  // Sometimes nobody stirs afterwards, and the room has to recover with nothing to prompt it.
  if (dice.chance(0.3)) await settleAndAudit(run);
}

/** A socket that never says hello, which is the only kind that an absent or closing room has. */
function visit(run, entry) {
  const open = () => (entry === "close" ? link.close() : link.send(encodeMessage({ kind: "leave" })));
  const link = run.clock.connect(offerProtocols({ guestKey: "visitor" }), { open, message() {}, close() {} });
}

/** Everyone vanishes, unnoticed. The seats end all the same (CM6), and then the room costs nothing (HB3). */
async function desert(run) {
  const { dice, object, history } = run;
  run.trace?.("deserting");
  for (const page of run.playing) page.vanish(false);
  object[dice.pick(["crash", "evict"])]();
  if (dice.chance(0.5)) run.faults.arm(aimAt(dice, { step: dice.pick(["fence", "meta", "journal", "onLeave"]) }));
  const still = () => object.alarmAtMs === undefined && object.timerCount + run.faults.alarmsOwed === 0;
  await run.until(still, 300_000, 5000);
  run.faults.arm(undefined);
  // Its last duty is to forget (HI1). The boot that comes for that after a crash leaves a record, which lasts as long again.
  if (run.recording) await run.recording.outlive(15 * DAY_MS);
  assert.equal(object.alarmAtMs, undefined, "HB3: an empty room keeps an alarm");
  await run.audit();
  assert.deepEqual(Object.keys(history.state.seats), [], "CM6: a seat outlived its player");
}
