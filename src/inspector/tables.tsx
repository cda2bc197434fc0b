import { useState } from "preact/hooks";
import type { InspectedTable, RowPage } from "../protocol/inspection.ts";
import { type Api, usePoll, withQuery } from "./api.ts";
import { DataTable, Panel, Problem, usePages } from "./parts.tsx";
import { FieldValue } from "./value.tsx";
import { textOfKey } from "./value-text.ts";

/** Each poll reads a page from disk, and rows that are read are billed. */
const PAGE_ROWS = 20;
const POLL_MS = 2000;

export function TablesView({ api }: { api: Api }) {
  const { value, error } = usePoll<{ tables: InspectedTable[] }>(api, "/tables", POLL_MS);
  // The table itself is kept, so that one failed poll does not cost the reader their filter and their page.
  const [chosen, choose] = useState<InspectedTable>();
  const rows = value?.tables.map((table) => [
    <button
      key="name"
      type="button"
      aria-pressed={table.name === chosen?.name}
      onClick={() => choose(table.name === chosen?.name ? undefined : table)}
    >
      {table.name}
    </button>,
    table.rows.toLocaleString("en"),
    table.bytes.toLocaleString("en"),
    table.indexes.map(({ field, built }) => `${field} (${built ? "ready" : "building"})`).join(", ") || "none",
  ]);
  const current = value?.tables.find(({ name }) => name === chosen?.name) ?? chosen;
  return (
    <>
      <Panel title="Tables">
        <Problem error={error} />
        {!error && (
          <DataTable columns={["table", "rows", "bytes", "indexes"]} rows={rows} empty="The rules have none." />
        )}
      </Panel>
      {current && <RowBrowser key={current.name} api={api} table={current} />}
    </>
  );
}

interface Selection {
  prefix: string;
  /** Empty for the order of keys. */
  by: string;
  direction: string;
}

function RowBrowser({ api, table }: { api: Api; table: InspectedTable }) {
  const [selection, select] = useState<Selection>({ prefix: "", by: "", direction: "ascending" });
  const bind = (part: keyof Selection) => ({
    value: selection[part],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      select((before) => ({ ...before, [part]: value })),
  });
  const tools = (
    <div class="tools">
      <input type="text" aria-label="Key prefix" placeholder="Key prefix" spellcheck={false} {...bind("prefix")} />
      <select aria-label="Order" {...bind("by")}>
        <option value="">by key</option>
        {table.indexes.map(({ field }) => (
          <option key={field} value={field}>{`by ${field}`}</option>
        ))}
      </select>
      <select aria-label="Direction" {...bind("direction")}>
        <option>ascending</option>
        <option>descending</option>
      </select>
    </div>
  );
  // A cursor is good only for the selection that gave it, so the key starts the pages afresh.
  return (
    <Panel title={`Rows of ${table.name}`} tools={tools}>
      <RowPages key={JSON.stringify(selection)} api={api} table={table} selection={selection} />
    </Panel>
  );
}

function RowPages({ api, table, selection }: { api: Api; table: InspectedTable; selection: Selection }) {
  const { prefix, by, direction } = selection;
  const pages = usePages();
  const query = { prefix, by, descending: String(direction === "descending"), cursor: pages.cursor, limit: PAGE_ROWS };
  const { value, error } = usePoll<RowPage>(
    api,
    withQuery(`/tables/${encodeURIComponent(table.name)}`, query),
    POLL_MS,
  );
  const rows = value?.rows.map(({ key, fields }) => [
    <code key={key} class="value">
      {textOfKey(key)}
    </code>,
    ...table.fields.map((name) => <FieldValue key={key} value={fields[name]} />),
  ]);
  const empty = prefix ? "No key starts with that." : "There are none.";
  return (
    <>
      {error ? <Problem error={error} /> : <DataTable columns={["key", ...table.fields]} rows={rows} empty={empty} />}
      {pages.buttons(value?.cursor)}
    </>
  );
}
