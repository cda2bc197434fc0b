// An edit sends only the fields that were changed, each with the value that the operator saw. The room refuses it if one
// of those has changed since, and only then does the dialog offer to overwrite.
import { useState } from "preact/hooks";
import type { Values } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { type InspectedEntity, type InspectedRecord, keyText, type RowPage } from "../protocol/inspection.ts";
import type { NamedSpec } from "../schema/spec.ts";
import type { Api } from "./api.ts";
import { initialValues, useFieldForm } from "./field-form.tsx";
import { useAnnounce } from "./notices.tsx";
import { OrderDialog } from "./order-dialog.tsx";
import { FieldList } from "./value.tsx";
import { textOfKey } from "./value-text.ts";

const TAG_FIELDS = ["ownerId", "team"].map(
  (name): NamedSpec => ({ name, kind: "optional", of: { kind: "string", max: Infinity } }),
);

type Row = RowPage["rows"][number];

interface Props {
  api: Api;
  /** The entity's type, or the table. */
  record: InspectedRecord;
  onDone(): void;
  onDismiss(): void;
}

export function EntityDialog({ api, record, entity, onDone, onDismiss }: Props & { entity: InspectedEntity }) {
  // A player's view of an entity lacks some of its fields.
  const fields = [...record.fields.filter(({ name }) => Object.hasOwn(entity.fields, name)), ...TAG_FIELDS];
  const seen = { ...entity.fields, ownerId: entity.ownerId, team: entity.team };
  const form = useFieldForm(fields, seen);
  const guard = useGuard(api, "Overwrite the newer values");
  const name = `${entity.type} ${keyText(entity)}`;
  return (
    <OrderDialog
      action="Save"
      title={`Edit ${name}`}
      ready={form.editedNames.length > 0}
      gone="This entity is no longer in the room. Nothing was changed."
      send={() =>
        guard.send(`/entities/${keyText(entity)}`, { fields: form.readEdited() }, pick(seen, form.editedNames))
      }
      onDone={useDone(`Saved ${name}.`, onDone)}
      onDismiss={onDismiss}
      afterError={guard.choice}
    >
      {form.inputs}
    </OrderDialog>
  );
}

/** Without a `row`, it adds one. */
export function RowDialog({ api, record, row, onDone, onDismiss }: Props & { row: Row | undefined }) {
  const [key, setKey] = useState(row?.key ?? "");
  const seen = row?.fields ?? initialValues(record.fields);
  const form = useFieldForm(record.fields, seen);
  const guard = useGuard(api, "Save it all the same");
  const send = () =>
    guard.send(
      `/tables/${encodeURIComponent(record.name)}/set`,
      { key, fields: row ? form.readEdited() : { ...seen, ...form.readEdited() } },
      row ? pick(seen, form.editedNames) : null,
    );
  return (
    <OrderDialog
      action="Save"
      title={row ? `Edit row ${textOfKey(key)} of ${record.name}` : `Add a row to ${record.name}`}
      ready={row ? form.editedNames.length > 0 : key !== ""}
      send={send}
      onDone={useDone(`Saved row ${textOfKey(key)} of ${record.name}.`, onDone)}
      onDismiss={onDismiss}
      afterError={guard.choice}
    >
      {!row && (
        <label>
          The row's key
          <input type="text" autocapitalize="off" value={key} onInput={(event) => setKey(event.currentTarget.value)} />
        </label>
      )}
      {form.inputs}
    </OrderDialog>
  );
}

export function DeleteRowDialog({ api, record, row, onDone, onDismiss }: Props & { row: Row }) {
  const guard = useGuard(api, "Delete it all the same");
  const name = `row ${textOfKey(row.key)} of ${record.name}`;
  return (
    <OrderDialog
      action="Delete"
      title={`Delete ${name}`}
      send={() => guard.send(`/tables/${encodeURIComponent(record.name)}/delete`, { key: row.key }, row.fields)}
      onDone={useDone(`Deleted ${name}.`, onDone)}
      onDismiss={onDismiss}
      afterError={guard.choice}
    >
      <p>
        <FieldList fields={row.fields} />
      </p>
    </OrderDialog>
  );
}

/** Sends an edit with the values that are expected. After a refusal as `changed`, `choice` offers to send it without. */
function useGuard(api: Api, label: string) {
  const [overwrites, setOverwrites] = useState<boolean>();
  const send = async (route: string, body: Values, expected: Values | null) => {
    try {
      await api.request(route, overwrites ? body : { ...body, expected });
    } catch (thrown) {
      if (thrown instanceof RoomError && thrown.code === "changed") setOverwrites(false);
      throw thrown;
    }
  };
  const choice = overwrites !== undefined && (
    <label class="choice">
      <input type="checkbox" checked={overwrites} onChange={(event) => setOverwrites(event.currentTarget.checked)} />
      {label}
    </label>
  );
  return { send, choice };
}

function useDone(news: string, onDone: () => void): () => void {
  const announce = useAnnounce();
  return () => {
    announce(news);
    onDone();
  };
}

function pick(values: Values, names: string[]): Values {
  return Object.fromEntries(names.map((name) => [name, values[name]]));
}
