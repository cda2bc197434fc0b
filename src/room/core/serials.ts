import { countShape } from "../../storage/shapes.ts";
import type { DurablePart } from "./durable.ts";

/** Numbers clients, connections, timers and tasks. A number is stored with whatever it names, and is not rolled back. */
export class Serials implements DurablePart<number> {
  readonly shape = countShape;
  private last = 0;

  next(): number {
    return ++this.last;
  }

  /** The counter is in every journal entry, which costs less than tracking whether it has changed. */
  takeChanges(): number {
    return this.last;
  }

  snapshot(): number {
    return this.last;
  }

  apply(last: number): void {
    this.last = last;
  }
}
