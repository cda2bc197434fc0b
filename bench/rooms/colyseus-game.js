// The plane on Colyseus, tuned: quantized fields, one-letter keys, a pool, a presized buffer, and views fed by a grid.
import { createPool, Encoder, StateView, schema, t } from "@colyseus/schema";
import { Plane } from "./plane.ts";

Encoder.BUFFER_SIZE = 1024 * 1024;

const coordinate = () => t.quantized({ min: 0, max: 65_535 / 64, bits: 16 });
export const Unit = schema(
  { x: coordinate(), y: coordinate(), z: coordinate(), yaw: t.angle({ bits: 8 }), hp: t.uint8() },
  "Unit",
);
export const OpenState = schema({ units: t.map(Unit) }, "OpenState");
const ViewedState = schema({ units: t.map(Unit).view() }, "ViewedState");

export const keyOf = (i) => String.fromCharCode(i + 1);

export class ColyseusGame {
  steps = 0;
  #pool = createPool(Unit);
  #units = [];
  #retired = [];
  #viewers = [];
  #grid;

  constructor(workload) {
    this.plane = new Plane(workload);
    this.state = workload.radius > 0 ? new ViewedState() : new OpenState();
    this.#grid = workload.radius > 0 ? new Grid(this.plane) : undefined;
    for (let i = 0; i < workload.entities; i++) this.#spawn(i);
  }

  /** The view for the client that follows a mover. With no radius there is none, and all share one encoding. */
  viewFor(client) {
    if (!this.#grid) return undefined;
    const viewer = { client, view: new StateView(), held: [], heldAt: new Int32Array(this.#units.length).fill(-2) };
    this.#viewers.push(viewer);
    this.#look(viewer);
    return viewer.view;
  }

  #spawn(i) {
    const { x, z, yaw, hp } = this.plane;
    const unit = this.#pool.acquire();
    unit.x = x[i];
    unit.y = 0;
    unit.z = z[i];
    unit.yaw = yaw[i];
    unit.hp = hp[i];
    this.#units[i] = unit;
    this.state.units.set(keyOf(i), unit);
    this.#grid?.place(i);
  }

  step() {
    const { plane } = this;
    const units = this.#units;
    this.steps++;
    plane.step();
    // An instance goes back to the pool only once its removal has been encoded.
    while (this.#retired.length > 0) this.#pool.release(this.#retired.pop());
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
    const { x, z, yaw, movers } = plane;
    for (let i = 0; i < movers; i++) {
      const unit = units[i];
      unit.x = x[i];
      unit.z = z[i];
      unit.yaw = yaw[i];
    }
    if (!this.#grid) return;
    for (let i = 0; i < movers; i++) this.#grid.place(i);
    for (const viewer of this.#viewers) this.#look(viewer);
  }

  /** Tells the view only of what has come and gone. */
  #look({ client, view, held, heldAt }) {
    const { steps } = this;
    const { found } = this.#grid;
    const count = this.#grid.search(client);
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
  constructor(plane) {
    const { side, radius, entities } = plane.workload;
    this.plane = plane;
    this.size = radius / 2;
    this.width = Math.floor(side / this.size) + 1;
    this.cells = Array.from({ length: this.width ** 2 }, () => []);
    this.cellOf = new Int32Array(entities).fill(-1);
    this.found = new Int32Array(entities + 1);
  }

  place(i) {
    const cell = Math.floor(this.plane.z[i] / this.size) * this.width + Math.floor(this.plane.x[i] / this.size);
    if (cell === this.cellOf[i]) return;
    const old = this.cells[this.cellOf[i]];
    old?.splice(old.indexOf(i), 1);
    this.cells[cell].push(i);
    this.cellOf[i] = cell;
  }

  search(client) {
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
