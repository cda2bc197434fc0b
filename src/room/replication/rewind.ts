// Lag compensation. A client draws other entities a little in the past, and says which tick that was. Those values are
// the published ones less the differences that came later, which `TickDeltas` has kept.
import { JUMPED, SPAWNED } from "../core/transaction.ts";
import type { Handle } from "../world/handle.ts";
import type { Publisher } from "./publisher.ts";

/**
 * A live entity's numbers as they were drawn at a fractional tick, or undefined if it has been reset since. With
 * `predicted` they are the exact ones of now, since a client draws what it predicts in the present.
 */
export function rewind(
  { types, recentDeltas }: Pick<Publisher, "types" | "recentDeltas">,
  handle: Handle,
  drawnTick: number,
  predicted: boolean,
): Record<string, number> | undefined {
  const { $table: table, $row: row } = handle;
  const { columns, resetAt } = types[table.index];
  const marks = table.marks[row];
  if (marks & JUMPED || resetAt[row] > drawnTick) return undefined;
  const numbers: Record<string, number> = {};
  for (const column of table.columns) {
    if (column.scale && !column.scale.labels) numbers[column.spec.name] = column.exact[row];
  }
  if (predicted || marks & SPAWNED) return numbers;
  const later = columns.map(() => 0);
  for (const deltas of recentDeltas) {
    if (deltas.tick <= drawnTick) continue;
    deltas.forEachDifference(handle.id, handle.generation, (field, difference) => {
      later[field] += difference * (columns[field].scale?.continuous ? Math.min(1, deltas.tick - drawnTick) : 1);
    });
  }
  for (const column of columns) {
    if (!column.scale || column.scale.labels) continue;
    const { scale, source, rounded, index } = column;
    numbers[source.spec.name] = scale.shortWay(scale.unround(rounded[row] - later[index]));
  }
  return numbers;
}
