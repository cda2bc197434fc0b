import { useId, useState } from "preact/hooks";
import type { Values } from "../base/data.ts";
import type { NamedSpec } from "../schema/spec.ts";
import { hintForField, textForField, valueForField } from "./field-text.ts";

const ONE_LINE: NamedSpec["kind"][] = ["int", "fixed", "float", "angle", "uuid", "ref"];

/** An input for each field, which starts with its value in `start`. */
export function useFieldForm(fields: readonly NamedSpec[], start: Values) {
  const [typed, setTyped] = useState<ReadonlyMap<string, string>>(new Map());
  const formId = useId();
  const startOf = (field: NamedSpec) => textForField(field, start[field.name]);
  const textOf = (field: NamedSpec) => typed.get(field.name) ?? startOf(field);
  const edited = fields.filter((field) => textOf(field) !== startOf(field));
  const inputs = (
    <div class="fields">
      {fields.map((field) => (
        <label key={field.name} for={`${formId}-${field.name}`} class={edited.includes(field) ? "edited" : undefined}>
          <span>
            <b>{field.name}</b> <small>{hintForField(field)}</small>
          </span>
          <FieldInput
            id={`${formId}-${field.name}`}
            field={field}
            text={textOf(field)}
            onText={(text) => setTyped((all) => new Map(all).set(field.name, text))}
          />
        </label>
      ))}
    </div>
  );
  return {
    inputs,
    editedNames: edited.map(({ name }) => name),
    /** The values of the edited fields. It throws `invalid_value` at text that is no value. */
    readEdited: (): Values =>
      Object.fromEntries(edited.map((field) => [field.name, valueForField(field, textOf(field))])),
  };
}

function FieldInput(props: { id: string; field: NamedSpec; text: string; onText(text: string): void }) {
  const { id, field, text, onText } = props;
  const bound = {
    id,
    value: text,
    onInput: (event: { currentTarget: { value: string } }) => onText(event.currentTarget.value),
  };
  const choices = field.kind === "enum" ? field.values : field.kind === "bool" ? ["false", "true"] : undefined;
  if (choices) {
    return (
      <select {...bound}>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  }
  const plain = { ...bound, spellcheck: false, autocomplete: "off", autocapitalize: "off" } as const;
  // An input would drop the line breaks of a text.
  return ONE_LINE.includes(field.kind) ? <input type="text" {...plain} /> : <textarea rows={1} {...plain} />;
}

export function initialValues(fields: readonly { name: string; initial: unknown }[]): Values {
  return Object.fromEntries(fields.map(({ name, initial }) => [name, initial]));
}
