import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { Problem } from "./parts.tsx";

export interface DataRow {
  /** The identity of what the row shows, so that focus and an opened value stay with it. */
  key: string;
  cells: ComponentChildren[];
  marked?: boolean;
}

interface Props {
  /** On a narrow screen each row is a card, and these label its cells. */
  columns: string[];
  /** Undefined until the first answer. */
  rows: DataRow[] | undefined;
  empty: string;
  error?: string;
  /** For rows that are clicked: under the pointer they keep their places, and one that has gone is struck out. */
  steady?: boolean;
}

export function DataTable({ columns, rows, empty, error, steady }: Props) {
  const [pointedAt, setPointedAt] = useState(false);
  const drawn = useRef<DataRow[]>([]);
  const present = new Map(rows?.map((row) => [row.key, row]));
  const held = pointedAt ? drawn.current.map((row) => [row.key, row] as const) : [];
  drawn.current = [...new Map([...held, ...present]).values()];
  if (error) return <Problem error={error} />;
  if (drawn.current.length === 0) return <p class="quiet">{rows ? empty : "…"}</p>;
  return (
    <div class="scroll" onPointerEnter={() => setPointedAt(steady === true)} onPointerLeave={() => setPointedAt(false)}>
      <table>
        <thead>
          <tr>
            {columns.map((column, place) => (
              <th key={place}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {drawn.current.map(({ key, cells, marked }) => (
            <tr key={key} aria-current={marked ? "true" : undefined} inert={!present.has(key)}>
              {cells.map((cell, place) => (
                <td key={place} data-label={columns[place] || undefined}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
