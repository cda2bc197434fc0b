import { useState } from "preact/hooks";
import type { InspectedRecord, InspectedTable, RowPage } from "../protocol/inspection.ts";
import { byName } from "../schema/spec.ts";
import { type Api, withQuery } from "./api.ts";
import { DataTable } from "./data-table.tsx";
import { DeleteRowDialog, RowDialog } from "./edit-dialogs.tsx";
import { usePages } from "./pages.tsx";
import { Panel } from "./parts.tsx";
import { usePoll } from "./poll.ts";
import { FieldValue } from "./value.tsx";
import { textOfKey } from "./value-text.ts";

/** Each poll reads a page from disk, and rows that are read are billed. */
const PAGE_ROWS = 20;
const POLL_MS = 2000;

/** A row to add, or one as it was when its button was pressed. */
type RowOrder = { kind: "add"; row?: undefined } | { kind: "edit" | "delete"; row: RowPage["rows"][number] };

export function TablesView({ api, records, onEdited }: { api: Api; records: InspectedRecord[]; onEdited(): void }) {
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
  const [order, setOrder] = useState<RowOrder>();
  const record = byName(records, chosen);
  const dialog = record && { api, record, onDone: onEdited, onDismiss: () => setOrder(undefined) };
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
      {current && <RowBrowser key={current.name} api={api} table={current} onOrder={setOrder} />}
      {dialog && order?.kind === "delete" && <DeleteRowDialog {...dialog} row={order.row} />}
      {dialog && order && order.kind !== "delete" && <RowDialog {...dialog} row={order.row} />}
    </>
  );
}

interface Selection {
  prefix: string;
  /** Empty for the order of keys. */
  by: string;
  direction: string;
}

interface RowProps {
  api: Api;
  table: InspectedTable;
  onOrder(order: RowOrder): void;
}

function RowBrowser({ api, table, onOrder }: RowProps) {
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
      <button type="button" onClick={() => onOrder({ kind: "add" })}>
        Add a row
      </button>
    </div>
  );
  return (
    <Panel title={`Rows of ${table.name}`} tools={tools}>
      <RowPages api={api} table={table} selection={selection} onOrder={onOrder} />
    </Panel>
  );
}

function RowPages({ api, table, selection, onOrder }: RowProps & { selection: Selection }) {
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
      <nav key="$orders">
        <button type="button" onClick={() => onOrder({ kind: "edit", row: { key, fields } })}>
          Edit
        </button>
        <button type="button" class="danger" onClick={() => onOrder({ kind: "delete", row: { key, fields } })}>
          Delete
        </button>
      </nav>,
    ],
  }));
  const empty = prefix ? "No key starts with that." : "There are none.";
  return (
    <>
      <DataTable columns={["key", ...table.fields, ""]} rows={rows} error={error} empty={empty} />
      {pages.buttons(value?.cursor)}
    </>
  );
}
