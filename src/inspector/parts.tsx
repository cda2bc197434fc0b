import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { EntityKey } from "../protocol/inspection.ts";

export function Panel(props: { title: string; tools?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.tools}
      </header>
      {props.children}
    </section>
  );
}

/** `rows` is undefined until the first answer. */
export function DataTable(props: { columns: string[]; rows: ComponentChildren[][] | undefined; empty: string }) {
  if (!props.rows?.length) return <p class="quiet">{props.rows ? props.empty : "…"}</p>;
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {props.columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Problem({ error }: { error: string | undefined }) {
  return error ? <p role="alert">{error}</p> : null;
}

/** Pages by cursor. The trail of cursors is what makes going back possible. */
export function usePages() {
  const [trail, setTrail] = useState<string[]>([]);
  const buttons = (next: string | undefined) =>
    (trail.length > 0 || next) && (
      <nav>
        <button type="button" disabled={trail.length === 0} onClick={() => setTrail(trail.slice(0, -1))}>
          Previous
        </button>
        <button
          type="button"
          disabled={!next || next === trail.at(-1)}
          onClick={() => next && setTrail([...trail, next])}
        >
          Next
        </button>
      </nav>
    );
  return { cursor: trail.at(-1), buttons, rewind: () => setTrail([]) };
}

export function keyText({ id, generation }: Omit<EntityKey, "type">): string {
  return `${id}:g${generation}`;
}

export function roomHash(name: string): string {
  return `#${new URLSearchParams({ room: name })}`;
}
