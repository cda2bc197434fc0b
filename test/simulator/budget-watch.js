// Holds each tick to its budget (FL5), from what the game's own handlers can see of their cost.
import assert from "node:assert/strict";
import { WORK } from "../../src/base/work.ts";

export class BudgetWatch {
  #tick;
  /** What each job of that tick cost at the least, dearest first. */
  #costs = [];

  constructor(tickWork, reached) {
    this.tickWork = tickWork;
    this.reached = reached;
  }

  /** Runs the handler of a job in the boot that `probe` looks into. Returns what it does. */
  job(probe, check, handler) {
    const { workDone, room } = probe;
    try {
      return handler();
    } finally {
      check(() => this.#count(`${room.epoch} ${room.tick}`, WORK.job + WORK.change + probe.workDone - workDone));
    }
  }

  /** A job's cost is known only afterwards, so two may go past the end: one in the common part, and one in the reserve. */
  #count(tick, cost) {
    this.#costs = [...(tick === this.#tick ? this.#costs : []), cost].sort((a, b) => b - a);
    this.#tick = tick;
    const within = this.#costs.slice(2).reduce((sum, each) => sum + each, 0);
    if (within > this.tickWork / 4) this.reached("busy tick");
    assert(
      within <= this.tickWork,
      `FL5: jobs that cost ${this.#costs} ran in one tick, with ${this.tickWork} to spend`,
    );
  }
}
