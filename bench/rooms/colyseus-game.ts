// The plane on Colyseus, tuned: quantized fields, one-letter keys, a pool, a presized buffer, and views fed by a grid.
import { createPool, Encoder, StateView, schema, t } from "@colyseus/schema";
import { Plane, STATS, type Workload } from "./plane.ts";

Encoder.BUFFER_SIZE = 1024 * 1024;

const coordinate = () => t.quantized({ min: 0, max: 65_535 / 64, bits: 16 });
const fields = () => ({ x: coordinate(), y: coordinate(), z: coordinate(), yaw: t.angle({ bits: 8 }), hp: t.uint8() });

/** The further fields of a wide unit are reached by name, so its type leaves them out. */
function classesOf(stats: object) {
  const Unit = schema({ ...fields(), ...stats }, "Unit");
  const OpenState = schema({ units: t.map(Unit) }, "OpenState");
  const ViewedState = schema({ units: t.map(Unit).view() }, "ViewedState");
  return { Unit, OpenState, ViewedState };
}

const NARROW = classesOf({});
const wideClasses = () => classesOf(Object.fromEntries(STATS.map((name) => [name, t.uint16()])));

type Unit = InstanceType<typeof NARROW.Unit>;
export type State = InstanceType<typeof NARROW.OpenState>;

interface Viewer {
  client: number;
  view: StateView;
  held: number[];
  /** The last step at which each entity was in sight, or less than 0 if it is not in the view. */
  heldAt: Int32Array;
}

const keyOf = (i: number) => String.fromCharCode(i + 1);

export class ColyseusGame {
  steps = 0;
  readonly plane: Plane;
  readonly state: State;
  readonly #pool: { acquire(): Unit; release(unit: Unit): void };
  readonly #units: Unit[] = [];
  readonly #retired: Unit[] = [];
  readonly #viewers: Viewer[] = [];
  readonly #grid: Grid | undefined;

  constructor(workload: Workload) {
    const { Unit, OpenState, ViewedState } = workload.wide ? wideClasses() : NARROW;
    this.#pool = createPool(Unit);
    this.plane = new Plane(workload);
    this.state = workload.radius > 0 ? new ViewedState() : new OpenState();
    this.#grid = workload.radius > 0 ? new Grid(this.plane) : undefined;
    for (let i = 0; i < workload.entities; i++) this.#spawn(i);
  }

  /** The view for the client that follows a mover. With no radius there is none, and all share one encoding. */
  viewFor(client: number): StateView | undefined {
    if (!this.#grid) return undefined;
    const viewer = { client, view: new StateView(), held: [], heldAt: new Int32Array(this.#units.length).fill(-2) };
    this.#viewers.push(viewer);
    this.#look(viewer, this.#grid);
    return viewer.view;
  }

  #spawn(i: number): void {
    const { x, z, yaw, hp } = this.plane;
    const unit = this.#pool.acquire();
    unit.x = x[i];
    unit.y = 0;
    unit.z = z[i];
    unit.yaw = yaw[i];
    unit.hp = hp[i];
    if (this.plane.workload.wide) Object.assign(unit, this.plane.statsOf(i));
    this.#units[i] = unit;
    this.state.units.set(keyOf(i), unit);
    this.#grid?.place(i);
  }

  step(): void {
    const { plane } = this;
    const units = this.#units;
    this.steps++;
    plane.step();
    // An instance goes back to the pool only once its removal has been encoded.
    for (let unit = this.#retired.pop(); unit; unit = this.#retired.pop()) this.#pool.release(unit);
    for (const i of plane.replaced) {
      for (const { view, heldAt } of this.#viewers) {
        if (heldAt[i] >= 0) view.remove(units[i]);
        heldAt[i] = -2;
      }
      this.state.units.delete(keyOf(i));
      this.#retired.push(units[i]);
      this.#spawn(i);
    }
    for (const i of plane.hurt) units[i].hp = plane.hp[i];
    plane.assignStats(units);
    const { x, z, yaw, movers } = plane;
    for (let i = 0; i < movers; i++) {
      const unit = units[i];
      unit.x = x[i];
      unit.z = z[i];
      unit.yaw = yaw[i];
    }
    if (!this.#grid) return;
    for (let i = 0; i < movers; i++) this.#grid.place(i);
    for (const viewer of this.#viewers) this.#look(viewer, this.#grid);
  }

  /** Tells the view only of what has come and gone. */
  #look({ client, view, held, heldAt }: Viewer, grid: Grid): void {
    const { steps } = this;
    const { found } = grid;
    const count = grid.search(client);
    for (let place = 0; place < count; place++) {
      const i = found[place];
      if (heldAt[i] < 0) view.add(this.#units[i]);
      heldAt[i] = steps;
    }
    for (const i of held) {
      if (heldAt[i] === steps || heldAt[i] < 0) continue;
      view.remove(this.#units[i]);
      heldAt[i] = -2;
    }
    held.length = count;
    for (let place = 0; place < count; place++) held[place] = found[place];
  }
}

/** A uniform grid of half the radius, kept up as entities cross its lines. */
class Grid {
  /** What the last search found, from its start. */
  readonly found: Int32Array;
  private readonly plane: Plane;
  private readonly size: number;
  private readonly width: number;
  private readonly cells: number[][];
  private readonly cellOf: Int32Array;

  constructor(plane: Plane) {
    const { side, radius, entities } = plane.workload;
    this.plane = plane;
    this.size = radius / 2;
    this.width = Math.floor(side / this.size) + 1;
    this.cells = Array.from({ length: this.width ** 2 }, () => []);
    this.cellOf = new Int32Array(entities).fill(-1);
    this.found = new Int32Array(entities + 1);
  }

  place(i: number): void {
    const cell = Math.floor(this.plane.z[i] / this.size) * this.width + Math.floor(this.plane.x[i] / this.size);
    if (cell === this.cellOf[i]) return;
    const old = this.cells[this.cellOf[i]];
    old?.splice(old.indexOf(i), 1);
    this.cells[cell].push(i);
    this.cellOf[i] = cell;
  }

  search(client: number): number {
    const { plane, size, width, cells, found } = this;
    const [column, line] = [Math.floor(plane.x[client] / size), Math.floor(plane.z[client] / size)];
    let count = 0;
    for (let j = Math.max(0, line - 2); j <= Math.min(width - 1, line + 2); j++) {
      for (let k = Math.max(0, column - 2); k <= Math.min(width - 1, column + 2); k++) {
        for (const i of cells[j * width + k]) {
          found[count] = i;
          count += Number(plane.sees(client, i));
        }
      }
    }
    return count;
  }
}
