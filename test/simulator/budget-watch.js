// Holds each tick to its budgets (FL4, FL5, FL8), from what the game's handlers and the wire show of their cost.
import assert from "node:assert/strict";
import { WORK } from "../../src/base/work.ts";

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
/** A cost is known only afterwards, so the dearest few may go past the end of a budget. */
const allBut = (dearest, costs) => sum(costs.toSorted((a, b) => b - a).slice(dearest));

export class BudgetWatch {
  /** Of this turn: what each job cost at the least, and the size of each snapshot's first frame. */
  #work = [];
  #bytes = [];
  #snapshots = [];

  constructor(limits, reached) {
    this.limits = limits;
    this.reached = reached;
  }

  /** Runs the handler of a job in the boot that `probe` looks into. Returns what it does. */
  job(probe, handler) {
    const { workDone, bytesCharged } = probe;
    try {
      return handler();
    } finally {
      this.#work.push(WORK.job + WORK.change + probe.workDone - workDone);
      this.#bytes.push(probe.bytesCharged - bytesCharged);
    }
  }

  snapshotBegan(bytes) {
    this.#snapshots.push(bytes);
  }

  /** After each turn, which has one tick at most. `probe` is undefined if the room is not in memory. */
  check(probe) {
    const { tickWork, tickBytes, stateBytes } = this.limits;
    const [work, bytes, snapshots] = [this.#work, this.#bytes, this.#snapshots].map((costs) => costs.splice(0));
    // One job may overdraw the common part, and one the reserve.
    if (allBut(2, work) > tickWork / 4) this.reached("busy tick");
    assert(allBut(2, work) <= tickWork, `FL5: jobs that cost ${work} ran in a tick that had ${tickWork} to spend`);
    assert(allBut(2, bytes) <= tickBytes, `FL5: jobs wrote ${bytes} bytes in a tick that had ${tickBytes}`);
    if (!probe || probe.closing) return;
    assert(allBut(1, snapshots) <= tickBytes / 2, `FL4: snapshots of ${snapshots} bytes began in one tick`);
    assert(probe.stateBytes <= (stateBytes * 17) / 16, `FL8: the room holds ${probe.stateBytes} bytes`);
  }
}
