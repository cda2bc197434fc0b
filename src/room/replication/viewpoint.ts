import { isRef } from "../../schema/values.ts";
import type { Seat } from "../players/seat.ts";
import type { ReadonlySlots } from "../world/slots.ts";

/** Who is looking, and from where, as of the last `follow`. Without a centre `x` is Infinity, which is far from everything. */
export class Viewpoint {
  readonly seat: Seat;
  team: string | null = null;
  // Starting as fractions keeps these from being boxed afresh in every tick.
  x = 0.5;
  y = 0.5;
  z = 0.5;
  private readonly slots: ReadonlySlots;

  constructor(seat: Seat, slots: ReadonlySlots) {
    this.seat = seat;
    this.slots = slots;
    this.follow();
  }

  /** To a live entity. One without a position is near everyone. */
  distanceTo(id: number): number {
    const { position } = this.slots.tableOf(id);
    if (!position) return 0;
    const row = this.slots.rows[id];
    const [x, y, z] = [position.x.exact[row] - this.x, position.y.exact[row] - this.y, position.z.exact[row] - this.z];
    return Math.sqrt(x * x + y * y + z * z);
  }

  /** Catches up with the seat, and returns the furthest-reaching thing that has changed. */
  follow(): "team" | "place" | undefined {
    const { seat, team, x, y, z } = this;
    const { viewAt } = seat;
    this.team = seat.team;
    if (viewAt && !isRef(viewAt)) {
      [this.x, this.y, this.z] = viewAt;
    } else {
      const anchor = (viewAt && this.slots.get(viewAt)) ?? seat.avatar;
      const position = anchor?.$table.position;
      this.x = position ? position.x.exact[anchor.$row] : Infinity;
      this.y = position ? position.y.exact[anchor.$row] : 0;
      this.z = position ? position.z.exact[anchor.$row] : 0;
    }
    if (this.team !== team) return "team";
    return this.x !== x || this.y !== y || this.z !== z ? "place" : undefined;
  }
}
