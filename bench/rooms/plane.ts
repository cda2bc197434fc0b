// The game that both sides play. It is plain arrays, so each side does the same work to step it and then assigns the result.

export interface Workload {
  entities: number;
  side: number;
  clients: number;
  /** 0 when every client sees everything. */
  radius: number;
  /** Only the first so many play. The rest lie still: out of sight, or with 0 on the plane itself. */
  active?: number;
}

export const WORKLOADS = {
  swarm: { entities: 1000, side: 256, clients: 100, radius: 48 },
  large: { entities: 10_000, side: 800, clients: 100, radius: 48 },
  open: { entities: 200, side: 256, clients: 50, radius: 0 },
} satisfies Record<string, Workload>;

export const TICK_MS = 50;
const STEP = (5 * TICK_MS) / 1000;
const TURN = 0.02;
const [TURN_COS, TURN_SIN] = [Math.cos(TURN), Math.sin(TURN)];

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
  private readonly dx: Float64Array;
  private readonly dz: Float64Array;
  private readonly active: number;
  private seed = 7919;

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
    this.yaw[i] = this.random() * 2 * Math.PI;
    this.dx[i] = Math.cos(this.yaw[i]) * STEP;
    this.dz[i] = Math.sin(this.yaw[i]) * STEP;
    this.hp[i] = 100;
  }

  step(): void {
    const { x, z, dx, dz, yaw, hp, hurt, replaced, active } = this;
    const { side, clients } = this.workload;
    for (let i = 0; i < this.movers; i++) {
      const east = dx[i];
      const south = dz[i];
      const bounces = x[i] + east < 0 || x[i] + east > side || z[i] + south < 0 || z[i] + south > side;
      if (!bounces) {
        x[i] += east;
        z[i] += south;
      }
      dx[i] = bounces ? -east : east * TURN_COS - south * TURN_SIN;
      dz[i] = bounces ? -south : east * TURN_SIN + south * TURN_COS;
      yaw[i] += bounces ? Math.PI : TURN;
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
    const wanted = seen.map((i) => rounded({ x: this.x[i], y: 0, z: this.z[i], yaw: this.yaw[i], hp: this.hp[i] }));
    const got = Array.from(held, rounded);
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
