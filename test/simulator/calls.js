// Random operations, and what their callers may be told.
import assert from "node:assert/strict";
import { PLAYERS } from "./game.js";

const PLAIN = [
  ...["make", "make", "make", "make", "build", "build", "say", "say"],
  ...["paste", "puff", "wind", "errand", "side", "gaze", "respawn", "list", "score", "score", "score"],
];
const BY_ITEM = ["stow", "stow", "stash", "shuffle"];
const BY_PLACE = ["toss", "follow", "hitch", "unhitch"];
const BY_WHEEL = ["shove", "shove", "drive", "drive", "board", "board", "hitch"];
const AIMED = {
  hero: ["confide", "relabel", ...BY_PLACE, ...BY_ITEM],
  crate: ["smash", "smash", "confide", "relabel", "hide", "give", "enlist", ...BY_PLACE, ...BY_WHEEL, ...BY_ITEM],
  card: ["smash", "smash", "confide", "relabel", "hide", "give", "enlist", "gossip", ...BY_ITEM],
  door: ["smash", "swing", "swing", "swing", "toss", "give"],
};
/** After these the caller cannot know whether the operation was done. */
const UNKNOWN = ["outcome_unknown", "restarted"];

export class Calls {
  /** The cells where a door may have been. */
  sites = [];
  /** Whether the room has refused a job for stopping it, and the caller has yet to hear. */
  mayBeBlamed = false;
  #calls = [];
  #dice;
  #history;

  /** `reached` is told of the rare outcomes. */
  constructor(dice, history, options, reached) {
    this.options = options;
    this.reached = reached;
    this.#dice = dice;
    this.#history = history;
  }

  /** `target` is `{ ref, born }`, for an entity that may be long gone. */
  draw(caller, target) {
    const { pick, int, chance } = this.#dice;
    const kind = target ? pick(AIMED[target.ref.type]) : chance(0.015) ? "kick" : pick(PLAIN);
    const [x, z, n] = [chance(0.6) ? int(-14, 14) : int(-48, 47), int(-16, 15), int(0, 59)];
    const spoil = chance(0.12)
      ? pick(["refuse", "refuse", "throw"])
      : this.options.poisonous && chance(0.03)
        ? "kill"
        : "no";
    if ((kind === "make" && n % 3 === 2) || (kind === "toss" && target.ref.type === "door")) this.sites.push([x, z]);
    return { kind, caller, born: target?.born ?? 0, x, z, n, who: pick(PLAYERS), spoil };
  }

  /** Sends an operation under the next ticket. `onDone` is given its entry in the history. */
  send(asked, send, onDone) {
    const history = this.#history;
    const operation = { ...asked, ticket: this.#calls.length + 1 };
    const call = { operation, outcome: "waiting" };
    this.#calls.push(call);
    const resolved = (serial) => {
      call.outcome = "done";
      const entry = history.witness(serial);
      assert.equal(entry.operation.ticket, operation.ticket, "CM2: a call got another's result");
      onDone?.(entry);
    };
    const rejected = (error) => {
      call.outcome = UNKNOWN.includes(error.code) ? "unknown" : "refused";
      if (error.code === "too_large") this.reached("full room");
      if (mayRefuse(operation, error, this.options)) return;
      if (error.code === "internal" && this.mayBeBlamed) this.mayBeBlamed = false;
      else throw new Error(`CM3: ${operation.kind} was refused with ${error.code}`, { cause: error });
    };
    send(operation).then(
      (serial) => history.check(() => resolved(serial)),
      (error) => history.check(() => rejected(error)),
    );
  }

  get waiting() {
    return this.#calls.some(({ outcome }) => outcome === "waiting");
  }

  get done() {
    return this.#calls.filter(({ outcome }) => outcome === "done").length;
  }

  audit() {
    for (const { operation } of this.#history.line) {
      assert.notEqual(
        this.#calls[operation.ticket - 1]?.outcome,
        "refused",
        `CM2: call ${operation.ticket} was refused, yet ran`,
      );
    }
  }
}

function mayRefuse({ spoil, born }, { code, injected }, { limits }) {
  if (code === "spoiled") return spoil === "refuse";
  if (code === "internal") return spoil === "throw" || spoil === "kill";
  if (code === "too_large") return limits.stateBytes < 1 << 26;
  if (code === "stale_entity") return born !== 0;
  return injected || [...UNKNOWN, "room_closed", "not_found", "kicked"].includes(code);
}
