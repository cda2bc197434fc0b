// The game that both sides play. It is plain arrays, so each side does the same work to step it and then assigns the result.
import { trusted } from "../../src/base/data.ts";

export interface Workload {
  entities: number;
  side: number;
  clients: number;
  /** 0 when every client sees everything. */
  radius: number;
  /** Only the first so many play. The rest lie still: out of sight, or with 0 on the plane itself. */
  active?: number;
  /** Movers start, stop and turn sharply twice a second. Otherwise they curve gently. */
  darting?: boolean;
  /** Entities have the fields in `STATS` as well. */
  wide?: boolean;
  /** Only the first so many clients decode entities. All do by default. */
  decoders?: number;
}

export const WORKLOADS = {
  swarm: { entities: 1000, side: 256, clients: 100, radius: 48 },
  large: { entities: 10_000, side: 800, clients: 100, radius: 48 },
  open: { entities: 200, side: 256, clients: 50, radius: 0 },
  crowd: { entities: 1000, side: 256, clients: 500, radius: 0, decoders: 10 },
  darting: { entities: 1000, side: 256, clients: 100, radius: 48, decoders: 20, darting: true },
  wide: { entities: 1000, side: 256, clients: 100, radius: 48, decoders: 20, wide: true },
} satisfies Record<string, Workload>;

/** The further fields of a wide entity, each a whole number from 0 to `LARGEST_STAT`. */
export const STATS = Array.from({ length: 27 }, (_, i) => `stat${i}`);
export const LARGEST_STAT = 65_535;
export type Stats = Record<string, number>;

export const TICK_MS = 50;
const DART_TICKS = 500 / TICK_MS;
const STOPPING_SHARE = 0.25;
const STEP = (5 * TICK_MS) / 1000;
const TURN = 0.02;

/** Entity `i` moves if `i < movers`, and client `i` follows entity `i`, which is never replaced. */
export class Plane {
  readonly workload: Workload;
  readonly movers: number;
  readonly x: Float64Array;
  readonly z: Float64Array;
  readonly yaw: Float64Array;
  readonly hp: Uint8Array;
  /** The entities that the last step hurt, and those that it replaced. */
  readonly hurt: number[] = [];
  readonly replaced: number[] = [];
  /** Each entity's `STATS` in turn, and the places in it that the last step changed. Both are empty unless it is wide. */
  readonly stats: Uint16Array;
  readonly changedStats: number[] = [];
  private readonly dx: Float64Array;
  private readonly dz: Float64Array;
  private readonly active: number;
  private seed = 7919;
  private steps = 0;

  constructor(workload: Workload) {
    const { entities, active = entities } = workload;
    this.workload = workload;
    this.active = active;
    this.movers = active / 2;
    this.x = new Float64Array(entities);
    this.z = new Float64Array(entities);
    this.yaw = new Float64Array(entities);
    this.dx = new Float64Array(entities);
    this.dz = new Float64Array(entities);
    this.hp = new Uint8Array(entities);
    this.stats = new Uint16Array(workload.wide ? entities * STATS.length : 0);
    for (let i = 0; i < entities; i++) this.place(i);
  }

  private random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }

  private place(i: number): void {
    const aside = this.active > 0 && i >= this.active ? 1.5 * this.workload.side : 0;
    this.x[i] = aside + this.random() * this.workload.side;
    this.z[i] = this.random() * this.workload.side;
    this.aim(i);
    this.hp[i] = 100;
    if (!this.workload.wide) return;
    for (let stat = 0; stat < STATS.length; stat++) this.roll(i * STATS.length + stat);
  }

  private aim(i: number): void {
    this.yaw[i] = this.random() * 2 * Math.PI;
    this.dx[i] = Math.cos(this.yaw[i]) * STEP;
    this.dz[i] = Math.sin(this.yaw[i]) * STEP;
  }

  private roll(place: number): void {
    this.stats[place] = this.random() * (LARGEST_STAT + 1);
  }

  /** Each mover decides at a moment of its own. */
  private dart(): void {
    for (let i = this.steps % DART_TICKS; i < this.movers; i += DART_TICKS) {
      if (this.random() < STOPPING_SHARE) this.dx[i] = this.dz[i] = 0;
      else this.aim(i);
    }
  }

  /** A tenth of the entities get new values in three fields. */
  private changeStats(): void {
    const { changedStats, active } = this;
    changedStats.length = 0;
    for (let count = 0; count < active / 10; count++) {
      const first = Math.floor(this.random() * active) * STATS.length;
      for (let field = 0; field < 3; field++) changedStats.push(first + Math.floor(this.random() * STATS.length));
    }
    for (const place of changedStats) this.roll(place);
  }

  statsOf(i: number): Stats {
    const stats: Stats = {};
    for (let stat = 0; stat < STATS.length; stat++) stats[STATS[stat]] = this.stats[i * STATS.length + stat];
    return stats;
  }

  /** Assigns what the last step changed of `stats` to a side's entities. */
  assignStats(units: readonly object[]): void {
    for (const place of this.changedStats) {
      trusted<Stats>(units[Math.floor(place / STATS.length)])[STATS[place % STATS.length]] = this.stats[place];
    }
  }

  step(): void {
    const { x, z, dx, dz, yaw, hp, hurt, replaced, active } = this;
    const { side, clients, darting, wide } = this.workload;
    const turn = darting ? 0 : TURN;
    const cos = Math.cos(turn);
    const sin = Math.sin(turn);
    this.steps++;
    if (darting) this.dart();
    if (wide) this.changeStats();
    for (let i = 0; i < this.movers; i++) {
      const east = dx[i];
      const south = dz[i];
      const bounces = x[i] + east < 0 || x[i] + east > side || z[i] + south < 0 || z[i] + south > side;
      if (!bounces) {
        x[i] += east;
        z[i] += south;
      }
      dx[i] = bounces ? -east : east * cos - south * sin;
      dz[i] = bounces ? -south : east * sin + south * cos;
      yaw[i] += bounces ? Math.PI : turn;
      if (yaw[i] >= 2 * Math.PI) yaw[i] -= 2 * Math.PI;
    }
    hurt.length = replaced.length = 0;
    while (hurt.length < active / 100) hurt.push(Math.floor(this.random() * active));
    for (const i of hurt) hp[i] = hp[i] > 1 ? hp[i] - 1 : 100;
    while (replaced.length < active / 200) {
      const i = clients + Math.floor(this.random() * (active - clients));
      if (!replaced.includes(i)) replaced.push(i);
    }
    for (const i of replaced) this.place(i);
  }

  sees(client: number, i: number): boolean {
    const { radius } = this.workload;
    const east = this.x[i] - this.x[client];
    const south = this.z[i] - this.z[client];
    return radius === 0 || east * east + south * south <= radius * radius;
  }

  /** Throws unless a client holds just the entities that it should, with every field as the plane has it. */
  check(who: string, client: number, held: Iterable<Fields>): void {
    const seen = [...this.x.keys()].filter((i) => this.sees(client, i));
    const names = this.workload.wide ? STATS : [];
    const describe = (unit: Fields) => [rounded(unit), ...names.map((name) => trusted<Stats>(unit)[name])].join(" ");
    const { x, z, yaw, hp } = this;
    const wanted = seen.map((i) =>
      describe({ x: x[i], y: 0, z: z[i], yaw: yaw[i], hp: hp[i], ...(this.workload.wide && this.statsOf(i)) }),
    );
    const got = Array.from(held, describe);
    if (wanted.sort().join() !== got.sort().join()) {
      throw new Error(`${who}: client ${client} differs from the room (${got.length} entities for ${wanted.length}).`);
    }
  }
}

export interface Fields {
  x: number;
  y: number;
  z: number;
  yaw: number;
  hp: number;
}

function rounded({ x, y, z, yaw, hp }: Fields): string {
  return [...[x, y, z].map((at) => Math.round(at * 64)), Math.round((yaw * 128) / Math.PI) & 255, hp].join(" ");
}
