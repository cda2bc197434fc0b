import { CLIENT_LIMITS } from "../base/client-limits.ts";
import { invalid } from "./boxes.ts";
import type { Agent } from "./types.ts";

/** An agent, checked and in whole cells. Agents that move alike share one, so its identity is its version. */
export interface Profile {
  /** Columns that the body covers on each side of its own, and cells that it covers upwards. */
  readonly side: number;
  readonly cells: number;
  readonly step: number;
  readonly drop: number;
  readonly slope: number;
  readonly swim: boolean;
  readonly fly: boolean;
  readonly hazardProof: boolean;
}

const REMEMBERED = 32;
const recent: Profile[] = [];

export function checkRange(value: number, low: number, high: number, what: string): number {
  if (typeof value !== "number" || !(value >= low && value <= high))
    throw invalid(what, `from ${low} to ${high}`, value);
  return value;
}

/** Reads the agent afresh each time, since a game may change it between calls. */
export function profileOf(agent: Agent): Profile {
  const side =
    Math.max(Math.ceil(checkRange(agent?.radius, 0.001, CLIENT_LIMITS.agentRadius, "An agent's radius") - 0.5), 0) | 0;
  const cells = Math.ceil(checkRange(agent.height, 0.001, CLIENT_LIMITS.agentHeight, "An agent's height")) | 0;
  const step = Math.min(checkRange(agent.step ?? 1, 0, Infinity, "An agent's step"), CLIENT_LIMITS.agentReach) | 0;
  const drop = Math.min(checkRange(agent.drop ?? 3, 0, Infinity, "An agent's drop"), CLIENT_LIMITS.agentReach) | 0;
  const slope = checkRange(agent.slope ?? 90, 0, 90, "An agent's slope");
  const swim = !!agent.swim;
  const fly = !!agent.fly;
  const hazardProof = !!agent.hazardProof;
  for (const known of recent) {
    const sameSize = known.side === side && known.cells === cells && known.step === step && known.drop === drop;
    if (sameSize && known.slope === slope && known.swim === swim && known.fly === fly) {
      if (known.hazardProof === hazardProof) return known;
    }
  }
  if (recent.unshift({ side, cells, step, drop, slope, swim, fly, hazardProof }) > REMEMBERED) recent.pop();
  return recent[0];
}
