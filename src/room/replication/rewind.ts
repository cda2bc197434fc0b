import { FRESH, RESET } from "../changes.ts";
import type { NumberColumn } from "../entities/columns.ts";
import type { Handle } from "../entities/handle.ts";
import type { Seat } from "../players/seats.ts";
import type { RoomState } from "../state.ts";

/** An entity's numbers as a player's client drew them: the published values, less the differences that came later. */
export function rewind(state: RoomState, seat: Seat | undefined, handle: Handle): Record<string, number> | undefined {
  const { $table: table, $row: row } = handle;
  const viewTick = viewTickOf(state, seat);
  if (table.marks[row] & RESET || table.resetAt[row] > viewTick) return undefined;
  // A predicting client draws its own avatar in the present.
  const present = table.marks[row] & FRESH || (seat?.connection?.predicts && seat.avatar === handle);
  const later = table.shown.map(() => 0);
  for (const sheet of state.sheets.ring) {
    if (present || sheet.tick <= viewTick) continue;
    sheet.forEachDifference(handle, (field, difference) => {
      later[field] += difference * (table.shown[field].scale?.continuous ? Math.min(1, sheet.tick - viewTick) : 1);
    });
  }
  const seen = ({ scale, exact, rounded, index }: NumberColumn) =>
    present || index < 0 ? exact[row] : scale.shortWay(scale.unround(rounded[row] - later[index]));
  const numbers = table.columns.flatMap((column) => (column.scale && !column.scale.labels ? [column] : []));
  return Object.fromEntries(numbers.map((column) => [column.spec.name, seen(column)]));
}

function viewTickOf({ tick, config }: RoomState, seat: Seat | undefined): number {
  const connection = seat?.connection;
  const claimed = connection ? (connection.viewTick ?? connection.input.press?.[3] ?? tick - connection.viewLag) : tick;
  return Math.min(tick, Math.max(claimed, tick - config.maxRewindMs / config.tickMs, 0));
}
