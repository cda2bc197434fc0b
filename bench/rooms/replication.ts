import type { Options, Row } from "../measure.ts";
import { EdgeroomSide } from "./edgeroom.ts";
import { WORKLOADS, type Workload } from "./plane.ts";
import { type Figures, play, type Side } from "./side.ts";

/** By how much each figure should beat Colyseus's. */
const TARGETS: Record<string, Partial<Figures>> = {
  swarm: { roomMs: 3, bytes: 1 / 0.6, decodeUs: 3 },
  large: { roomMs: 10 },
  open: { bytes: 1 / 0.6 },
};

const MEASURES = [
  ["roomMs", "room CPU a tick", "ms"],
  ["bytes", "bytes a client a tick", "B"],
  ["decodeUs", "client CPU a tick", "µs"],
] as const;

/** A tenth of a workload at the same density, for the quick pass. */
export function shrunk({ entities, side, clients, radius, active }: Workload): Workload {
  return { entities: entities / 10, side: side / 3, clients: clients / 10, radius, active: active && active / 10 };
}

export async function replication({ quick }: Options): Promise<Row[]> {
  const peer = quick ? undefined : await import("./colyseus.js");
  const rows: Row[] = [];
  for (const [name, workload] of Object.entries(WORKLOADS)) {
    const sides: Side[] = [await EdgeroomSide.start(quick ? shrunk(workload) : workload)];
    if (peer) sides.push(new peer.ColyseusSide(workload));
    const [ours, theirs] = quick ? play(sides, 1, 0) : name === "large" ? play(sides, 3, 1) : play(sides, 7, 4);
    for (const [figure, measure, unit] of MEASURES) {
      const against = theirs && { peer: theirs[figure], peerName: "Colyseus", target: TARGETS[name][figure] };
      rows.push({ name: `${name}: ${measure}`, unit, ours: ours[figure], better: "lower", ...against });
    }
  }
  return rows;
}

export async function scaling({ quick }: Options): Promise<Row[]> {
  const { swarm } = WORKLOADS;
  const workloads: Workload[] = [
    swarm,
    { ...swarm, entities: 10_000, side: swarm.side * Math.sqrt(10) },
    { ...swarm, entities: 50_000, active: swarm.entities },
    { ...swarm, active: 0 },
    { ...swarm, entities: 10_000, active: 0 },
  ];
  const sides: Side[] = [];
  for (const workload of workloads) sides.push(await EdgeroomSide.start(quick ? shrunk(workload) : workload));
  const [base, tenfold, padded, still, stillTenfold] = (quick ? play(sides, 1, 0) : play(sides, 7)).map(
    ({ roomMs }) => roomMs,
  );
  const row = (name: string, unit: string, ours: number, goal?: number): Row => {
    return { name, unit, ours, goal, better: "lower" };
  };
  return [
    row("swarm: room CPU a tick", "ms", base),
    row("10,000 entities at the same density", "ms", tenfold),
    row("swarm, and 49,000 entities at rest out of sight", "ms", padded),
    row("1,000 entities and their viewers at rest", "ms", still),
    row("10,000 on the same plane, at rest", "ms", stillTenfold),
    row("CPU for ten times the entities", "×", tenfold / base, 12),
  ];
}
