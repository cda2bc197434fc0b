import { useState } from "preact/hooks";
import type { InspectedTable, RowPage } from "../protocol/inspection.ts";
import { type Api, withQuery } from "./api.ts";
import { DataTable } from "./data-table.tsx";
import { usePages } from "./pages.tsx";
import { Panel } from "./parts.tsx";
import { usePoll } from "./poll.ts";
import { FieldValue } from "./value.tsx";
import { textOfKey } from "./value-text.ts";

/** Each poll reads a page from disk, and rows that are read are billed. */
const PAGE_ROWS = 20;
const POLL_MS = 2000;

export function TablesView({ api }: { api: Api }) {
  const { value, error } = usePoll<{ tables: InspectedTable[] }>(api, "/tables", POLL_MS);
  const [chosen, choose] = useState<string>();
  const rows = value?.tables.map((table) => ({
    key: table.name,
    cells: [
      <button
        key="name"
        type="button"
        aria-pressed={table.name === chosen}
        onClick={() => choose(table.name === chosen ? undefined : table.name)}
      >
        {table.name}
      </button>,
      table.rows.toLocaleString("en"),
      table.bytes.toLocaleString("en"),
      table.indexes.map(({ field, built }) => `${field} (${built ? "ready" : "building"})`).join(", ") || "none",
    ],
  }));
  const current = value?.tables.find(({ name }) => name === chosen);
  return (
    <>
      <Panel title="Tables">
        <DataTable
          columns={["table", "rows", "bytes", "indexes"]}
          rows={rows}
          error={error}
          empty="The rules have none."
        />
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
  return (
    <Panel title={`Rows of ${table.name}`} tools={tools}>
      <RowPages api={api} table={table} selection={selection} />
    </Panel>
  );
}

function RowPages({ api, table, selection }: { api: Api; table: InspectedTable; selection: Selection }) {
  const { prefix, by, direction } = selection;
  const pages = usePages(JSON.stringify(selection));
  const query = { prefix, by, descending: String(direction === "descending"), cursor: pages.cursor, limit: PAGE_ROWS };
  const { value, shown, error } = usePoll<RowPage>(
    api,
    withQuery(`/tables/${encodeURIComponent(table.name)}`, query),
    POLL_MS,
  );
  const rows = shown?.rows.map(({ key, fields }) => ({
    key,
    cells: [
      <code key="key" class="value">
        {textOfKey(key)}
      </code>,
      ...table.fields.map((name) => <FieldValue key={name} value={fields[name]} />),
    ],
  }));
  const empty = prefix ? "No key starts with that." : "There are none.";
  return (
    <>
      <DataTable columns={["key", ...table.fields]} rows={rows} error={error} empty={empty} />
      {pages.buttons(value?.cursor)}
    </>
  );
}
