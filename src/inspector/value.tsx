import { useState } from "preact/hooks";
import { textOfValue } from "./value-text.ts";

const SHORT_LENGTH = 200;

export function FieldList({ fields }: { fields: Record<string, unknown> }) {
  return (
    <>
      {Object.entries(fields).map(([name, value]) => (
        <span class="field" key={name}>
          <span class="quiet">{name}</span> <FieldValue value={value} />{" "}
        </span>
      ))}
    </>
  );
}

/** A field of an entity or a row. A long one is cut until it is asked for. */
export function FieldValue({ value }: { value: unknown }) {
  const [whole, setWhole] = useState(false);
  const text = textOfValue(value);
  if (text.length <= SHORT_LENGTH) return <span class="value">{text}</span>;
  const size =
    typeof value === "object" && value !== null
      ? ` ${value instanceof Map ? value.size : Object.keys(value).length}`
      : "";
  return (
    <>
      <span class="value">{whole ? text : `${text.slice(0, SHORT_LENGTH).replace(/\p{Cs}$/u, "")}…`}</span>{" "}
      <button type="button" class="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>
        {whole ? "Show less" : `Show all${size}`}
      </button>
    </>
  );
}
