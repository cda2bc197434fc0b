import { useState } from "preact/hooks";
import type { InspectedRecord } from "../protocol/inspection.ts";
import type { Api } from "./api.ts";
import { initialValues, useFieldForm } from "./field-form.tsx";
import { OrderDialog } from "./order-dialog.tsx";
import { Panel } from "./parts.tsx";
import { FieldValue } from "./value.tsx";

export function ActionsView({ api, actions, onDone }: { api: Api; actions: InspectedRecord[]; onDone(): void }) {
  const [chosen, choose] = useState<InspectedRecord>();
  // It stays until the next run, since a result may have to be read at length or copied.
  const [last, setLast] = useState<{ name: string; result: unknown }>();
  const run = async ({ name }: InspectedRecord, args: object) => {
    setLast(undefined);
    const { result } = await api.request<{ result: unknown }>(`/actions/${encodeURIComponent(name)}`, args);
    setLast({ name, result });
  };
  return (
    <Panel title="Actions">
      {actions.length === 0 && <p class="quiet">The rules have none.</p>}
      <div class="tools">
        {actions.map((action) => (
          <button key={action.name} type="button" onClick={() => choose(action)}>
            {action.name}
          </button>
        ))}
      </div>
      {last && (
        <p role="status">
          Ran <b>{last.name}</b>. {last.result !== null && "It returned "}
          {last.result !== null && <FieldValue value={last.result} />}
        </p>
      )}
      {chosen && (
        <ActionDialog key={chosen.name} action={chosen} run={run} onDone={onDone} onDismiss={() => choose(undefined)} />
      )}
    </Panel>
  );
}

function ActionDialog(props: {
  action: InspectedRecord;
  run(action: InspectedRecord, args: object): Promise<void>;
  onDone(): void;
  onDismiss(): void;
}) {
  const { action, run, onDone, onDismiss } = props;
  const initial = initialValues(action.fields);
  const form = useFieldForm(action.fields, initial);
  return (
    <OrderDialog
      action="Run"
      title={`Run ${action.name}`}
      send={() => run(action, { ...initial, ...form.readEdited() })}
      onDone={onDone}
      onDismiss={onDismiss}
    >
      {action.fields.length > 0 ? form.inputs : <p class="quiet">It takes no arguments.</p>}
    </OrderDialog>
  );
}
