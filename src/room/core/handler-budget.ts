import { Fault, type RoomError } from "../../base/errors.ts";
import type { Limits } from "../../base/limits.ts";
import type { WorkMeter } from "../../base/work.ts";

/** What one handler may still write. Spending past a limit throws `too_large` and spends nothing. */
export class HandlerBudget {
  private bytes = 0;
  private cells = 0;
  private readonly limits: Limits;
  private readonly meter: WorkMeter;

  constructor(limits: Limits, meter: WorkMeter) {
    this.limits = limits;
    this.meter = meter;
  }

  /** Bytes that the handler adds to the journal. */
  spendBytes(bytes: number): void {
    const { handlerBytes } = this.limits;
    if (this.bytes + bytes > handlerBytes) throw overBudget(`${handlerBytes} bytes`);
    this.oweBytes(bytes);
  }

  /** The same, where going past the limit is to fail the handler at its end, whatever it catches meanwhile. */
  oweBytes(bytes: number): void {
    this.bytes += bytes;
    this.meter.bytes += bytes;
  }

  /** Work has no limit in one handler. Its sender pays for it afterwards (FL5). */
  oweWork(units: number): void {
    this.meter.units += units;
  }

  spendCells(cells: number): void {
    const { handlerCells } = this.limits;
    if (this.cells + cells > handlerCells) throw overBudget(`${handlerCells} cells`);
    this.cells += cells;
  }
}

function overBudget(limit: string): RoomError {
  return new Fault("too_large", `One handler may write ${limit}. Split the work.`);
}
