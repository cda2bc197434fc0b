import { toRecorded } from "../../../protocol/recorded-values.ts";
import type { Column } from "../../world/columns.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import type { FieldSamples } from "../format-2/history-items.ts";

/** One volatile field: each row's value as history last had it, and how those have moved since the last `take`. */
class SampledColumn {
  readonly column: Column;
  /** 0 unless the wire rounds the field. It is then recorded as finely as a client sees it. */
  readonly step: number;
  readonly known: unknown[] = [];
  /** The period in which each row was last sampled. */
  readonly periods: number[] = [];
  /** The rows' first samples of the period, and their later ones. */
  readonly samples: (FieldSamples | undefined)[] = [undefined, undefined];

  constructor(column: Column) {
    this.column = column;
    this.step = column.scale?.precision ?? 0;
  }

  now(row: number): unknown {
    const { column } = this;
    return column.scale && this.step > 0 ? column.scale.round(column.exact[row]) : column.get(row);
  }

  learn(row: number): void {
    // An array that is given a far index turns into a slow dictionary.
    while (this.known.length < row) this.known.push(0);
    while (this.periods.length <= row) this.periods.push(0);
    this.known[row] = this.now(row);
  }

  sample({ name, ids }: EntityTable, row: number, period: number, always: boolean): void {
    const [before, now] = [this.known[row], this.now(row)];
    if (now === before && !always) return;
    this.known[row] = now;
    const list = this.periods[row] === period ? 1 : 0;
    this.periods[row] = period;
    this.samples[list] ??= [name, this.column.spec.name, this.step, [], [], []];
    const samples = this.samples[list];
    samples[3].push(ids[row]);
    samples[4].push(toRecorded(before));
    samples[5].push(this.step > 0 ? Number(now) - Number(before) : toRecorded(now));
  }
}

/**
 * Follows the volatile fields, whose writes no witness is told of, by comparing them with what history last had. A crash
 * takes the samples since the last checkpoint, though the journal may keep where they led. So the first sample of each
 * value in that time is journalled too. Undoing it gives the value that the checkpoint had.
 */
export class Sampler {
  /** Goes up with each checkpoint. */
  period = 1;
  /** By type. */
  private readonly columns: SampledColumn[][];
  private readonly tables: readonly EntityTable[];

  constructor(tables: readonly EntityTable[]) {
    this.tables = tables;
    this.columns = tables.map(({ columns }) =>
      columns.filter(({ spec }) => spec.volatile).map((column) => new SampledColumn(column)),
    );
  }

  /** Takes note of a row's values without a sample, because an entry has just recorded them. */
  learn(table: EntityTable, row: number): void {
    for (const column of this.columns[table.index]) column.learn(row);
  }

  learnAll(): void {
    this.forEachRow((table, row) => this.learn(table, row));
  }

  sample(table: EntityTable, row: number, always = false): void {
    for (const column of this.columns[table.index]) column.sample(table, row, this.period, always);
  }

  /** Samples those of a row's fields that have not been sampled in this period. */
  sampleOnce(table: EntityTable, row: number): void {
    for (const column of this.columns[table.index])
      if (column.periods[row] !== this.period) column.sample(table, row, this.period, false);
  }

  sampleAllOnce(): void {
    this.forEachRow((table, row) => this.sampleOnce(table, row));
  }

  /** With `always`, also those that have not moved. */
  sampleAll(always = false): void {
    this.forEachRow((table, row) => this.sample(table, row, always));
  }

  private forEachRow(visit: (table: EntityTable, row: number) => void): void {
    for (const table of this.tables) {
      const rowCount = this.columns[table.index].length > 0 ? table.rowCount : 0;
      for (let row = 0; row < rowCount; row++) if (table.alive[row] === 1) visit(table, row);
    }
  }

  /** Those of a row's volatile fields that have moved since, as history has them. */
  *known(table: EntityTable, row: number): Generator<[name: string, value: unknown]> {
    for (const sampled of this.columns[table.index]) {
      const { column, step, known } = sampled;
      // Where it has not moved, the exact value is the better one.
      if (known[row] !== sampled.now(row))
        yield [column.spec.name, step > 0 ? Number(known[row]) * step : toRecorded(known[row])];
    }
  }

  /** The `first` samples of the period, or the others. Undefined if there are none. */
  take(first: boolean): FieldSamples[] | undefined {
    const list = first ? 0 : 1;
    let taken: FieldSamples[] | undefined;
    for (const columns of this.columns) {
      for (const { samples } of columns) {
        if (!samples[list]) continue;
        taken ??= [];
        taken.push(samples[list]);
        samples[list] = undefined;
      }
    }
    return taken;
  }
}
