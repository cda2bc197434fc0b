import type { Tags } from "../../schema/tags.ts";
import { isRef } from "../../schema/values.ts";
import { EVERYONE, OWNER, TEAM } from "../entities/columns.ts";
import type { Handle } from "../entities/handle.ts";
import type { Table } from "../entities/table.ts";
import type { Seat } from "../players/seats.ts";
import type { RoomState } from "../state.ts";

/** In place of an audience: why an entity is not disclosed. */
export const TOO_FAR = -1;
export const DENIED = -2;

/** Decides what one player at a time may see (DS1): first who is near enough, and then, apart from that, who is allowed. */
export class Interest {
  /** The centre of the view in hand. Without one it is infinitely far from everything. */
  x = 0.5;
  y = 0.5;
  z = 0.5;
  /** Whether distance hides anything, and whether any type has a `visible` rule. */
  readonly limited: boolean;
  readonly guarded: boolean;
  /** The rows that the last `search` found, up to the count that it returned, and whether all of them are near enough. */
  found: Int32Array = new Int32Array(0);
  foundOnlyNear = true;
  private everyRow = new Int32Array(0);
  private seat: Seat | undefined;
  private readonly state: RoomState;
  private readonly radius: number;
  private readonly margin: number;
  private readonly height: number;

  constructor(state: RoomState) {
    const { interest, visible } = state.config;
    this.state = state;
    this.limited = interest !== undefined;
    this.guarded = visible.size > 0;
    this.radius = interest?.radius ?? 0;
    this.margin = interest?.margin ?? 0;
    this.height = interest?.height ?? 0;
  }

  /** Takes up a player's point of view. */
  lookFrom(seat: Seat): void {
    const { viewAt } = seat;
    this.seat = seat;
    if (viewAt && !isRef(viewAt)) {
      [this.x, this.y, this.z] = viewAt;
      return;
    }
    const anchor = (viewAt && this.state.registry.get(viewAt)) ?? seat.avatar;
    const position = anchor?.$table.position;
    this.x = position ? position.x.exact[anchor.$row] : Infinity;
    this.y = position ? position.y.exact[anchor.$row] : 0;
    this.z = position ? position.z.exact[anchor.$row] : 0;
  }

  /** Whether a player may see an entity at this moment. One destroyed in this tick is judged as it last was. */
  discloses(seat: Seat, handle: Handle): boolean {
    const { registry, changes, destroyed } = this.state;
    if (!handle.alive && destroyed.lastIndexOf(handle) < 0) return false;
    const held = seat.connection?.view.has(handle.id) ?? false;
    this.lookFrom(seat);
    return changes.readOnly(() => this.audienceOf(handle.$table, registry.rows[handle.id], held, handle)) > 0;
  }

  /** Finds every row of a table that may be near enough, and returns their count. */
  search(table: Table): number {
    const { position } = table;
    if (!position || !this.limited) return this.findAll(table);
    if (this.x === Infinity) return 0;
    const { grid } = position;
    const overlays = this.state.tagging.overlaid.size > 0;
    this.found = grid.found;
    this.foundOnlyNear = !overlays && this.height === Infinity;
    // What is already in view is looked at anyway, so the search needs no margin.
    const reach = this.radius + (overlays ? grid.cellSize : 0);
    return grid.search(this.x, this.z, reach, position.x.exact, position.z.exact);
  }

  private findAll({ handles, ids }: Table): number {
    if (this.everyRow.length < ids.length) this.everyRow = new Int32Array(ids.length);
    const { everyRow } = this;
    let count = 0;
    for (let row = 0; row < handles.length; row++) if (handles[row] !== undefined) everyRow[count++] = row;
    this.found = everyRow;
    this.foundOnlyNear = true;
    return count;
  }

  /** Whether the player's audience is `EVERYONE` for every entity of a table that is near enough and not its own. */
  isPlain({ visible, audiences }: Table): boolean {
    return visible === undefined && (audiences[TEAM] === EVERYONE || this.seat?.team === null);
  }

  /** The player's audience for an entity, or `TOO_FAR` or `DENIED`. `held` says that it is in view, and gets the margin. */
  audienceOf(table: Table, row: number, held: boolean, handle?: Handle): number {
    const tags = table.tags[row];
    if (tags !== undefined && tags.ownerId === this.seat?.id) return table.audiences[OWNER];
    if (!this.isNear(table, row, held ? this.margin : 0, tags)) return TOO_FAR;
    if (table.visible !== undefined && !this.permits(table, handle ?? table.handles[row])) return DENIED;
    return tags?.team !== undefined && tags.team === this.seat?.team ? table.audiences[TEAM] : EVERYONE;
  }

  isNear({ position }: Table, row: number, margin: number, tags: Tags | undefined): boolean {
    if (position === undefined || !this.limited) return true;
    const { x, y, z } = position;
    if (this.reaches(x.exact[row] - this.x, y.exact[row] - this.y, z.exact[row] - this.z, margin)) return true;
    return tags?.overlay !== undefined && this.reachesOverlay(tags.overlay, margin);
  }

  private reachesOverlay({ boxes }: NonNullable<Tags["overlay"]>, margin: number): boolean {
    return boxes.some(({ min, max }) => {
      const gap = (axis: number, at: number) => Math.max(min[axis] - at, 0, at - max[axis] - 1);
      return this.reaches(gap(0, this.x), gap(1, this.y), gap(2, this.z), margin);
    });
  }

  private reaches(dx: number, dy: number, dz: number, margin: number): boolean {
    const radius = this.radius + margin;
    return dx * dx + dz * dz <= radius * radius && Math.abs(dy) <= this.height + margin;
  }

  private permits(table: Table, handle: Handle | undefined): boolean {
    try {
      return Boolean(table.visible?.(this.state.room, handle, this.seat?.player));
    } catch (error) {
      this.state.report(`visible.${table.name}`, error);
      return false;
    }
  }
}
