import { grouped, type Options, type Row, row } from "../measure.ts";
import { EdgeroomSide } from "./edgeroom.ts";
import { WORKLOADS, type Workload } from "./plane.ts";
import { type Figures, play, type Side } from "./side.ts";

/** The rounds that warm each workload up, and those that are then measured. */
const ROUNDS: Record<string, [warmUp: number, measured: number]> = { large: [1, 3] };

/** A tenth of a workload at the same density, for the quick pass. */
export function shrunk(workload: Workload): Workload {
  const { entities, side, clients, active, decoders } = workload;
  return {
    ...workload,
    entities: entities / 10,
    side: side / 3,
    clients: Math.min(10, clients / 10),
    active: active && active / 10,
    decoders: decoders && decoders / 10,
  };
}

export async function replication({ quick }: Options): Promise<Row[]> {
  const peer = quick ? undefined : await import("./colyseus.ts");
  const results: { name: string; ours: Figures; theirs?: Figures }[] = [];
  for (const [name, workload] of Object.entries(WORKLOADS)) {
    const sides: Side[] = [await EdgeroomSide.start(quick ? shrunk(workload) : workload)];
    if (peer) sides.push(new peer.ColyseusSide(workload));
    const [warmUp, measured] = quick ? [0, 1] : (ROUNDS[name] ?? [4, 5]);
    const [ours, theirs] = play(sides, measured, warmUp);
    results.push({ name, ours, theirs });
  }
  const table = (title: string, unit: string, figure: keyof Figures) =>
    grouped(
      title,
      results.map(({ name, ours, theirs }) => row(name, unit, ours[figure], theirs?.[figure], "Colyseus")),
    );
  return [
    ...table("room CPU per tick", "ms", "roomMs"),
    ...table("bytes per client per tick", "B", "bytes"),
    ...table("client CPU per tick", "µs", "decodeUs"),
  ];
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
  return [
    row("10,000 entities at the same density, against swarm", "×", tenfold / base),
    row("49,000 more at rest out of sight, against swarm", "×", padded / base),
    row("1,000 entities and their viewers at rest", "ms", still),
    row("10,000 on the same plane, at rest", "ms", stillTenfold),
  ];
}
