import { countShape } from "../../storage/shapes.ts";
import type { DurablePart } from "./durable.ts";

/** Numbers clients, connections, timers and tasks. A number is stored with whatever it names, and is not rolled back. */
export class Serials implements DurablePart<number> {
  readonly shape = countShape;
  private last = 0;

  next(): number {
    return ++this.last;
  }

  /** It is in every entry, at less cost than telling whether it has to be. */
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
