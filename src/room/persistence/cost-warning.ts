import type { RoomLog } from "../core/log.ts";

/** A room is warned when a field's changes have cost this many rows in so many ticks. */
const COSTLY_ROWS = 90;
const COSTLY_TICKS = 100;

/** Tells a game, once a boot, of a durable field that it writes in nearly every tick. */
export class CostWarning {
  private sinceTick = 0;
  private rows = 0;
  private warned = false;
  private readonly log: RoomLog;

  constructor(log: RoomLog) {
    this.log = log;
  }

  /** A write to this field, outside any handler, has cost a row. */
  count(field: string, tick: number): void {
    if (this.warned) return;
    if (tick - this.sinceTick >= COSTLY_TICKS) {
      this.sinceTick = tick;
      this.rows = 0;
    }
    if (++this.rows < COSTLY_ROWS) return;
    this.warned = true;
    const message = `${field} costs a row nearly every tick. Make it volatile.`;
    this.log.write("warn", "row_every_tick", { field, message });
  }
}
