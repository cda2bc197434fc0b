import { padTo } from "../../base/arrays.ts";
import type { EntityTable } from "./entity-table.ts";
import type { Handle, Writing } from "./handle.ts";
import { handleClass } from "./handle-class.ts";

/**
 * The handles of one table's live entities. Each is made when it is first asked for. From then on it is the one object
 * for that life, and stays with it after its end (ID5).
 */
export class Handles {
  private readonly byRow: (Handle | undefined)[] = [];
  private readonly Entity: typeof Handle;
  private readonly table: EntityTable;
  private readonly writing: Writing;
  private readonly generationOf: (id: number) => number;

  constructor(table: EntityTable, writing: Writing, generationOf: (id: number) => number) {
    this.Entity = handleClass(table);
    this.writing = writing;
    this.table = table;
    this.generationOf = generationOf;
  }

  at(row: number): Handle | undefined {
    return this.table.alive[row] === 1 ? this.ofLive(row) : undefined;
  }

  all(): Handle[] {
    const { alive, rowCount } = this.table;
    const handles: Handle[] = [];
    for (let row = 0; row < rowCount; row++) if (alive[row] === 1) handles.push(this.ofLive(row));
    return handles;
  }

  first(): Handle | undefined {
    return this.at(this.table.alive.indexOf(1));
  }

  ofLive(row: number): Handle {
    return this.byRow[row] ?? this.create(row);
  }

  private create(row: number): Handle {
    const { table, writing } = this;
    const handle = Object.preventExtensions(new this.Entity(table, writing, row, this.generationOf(table.ids[row])));
    padTo(this.byRow, row);
    this.byRow[row] = handle;
    return handle;
  }

  /** Cuts a handle off from its row, leaving it the last values. */
  detach(handle: Handle): void {
    this.byRow[handle.$row] = undefined;
    handle.$last = handle.$table.read(handle.$row);
    handle.$row = -1;
  }

  reattach(handle: Handle, row: number): void {
    handle.$last = undefined;
    handle.$row = row;
    this.byRow[row] = handle;
  }
}
