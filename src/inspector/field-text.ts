// A field's value as an operator types it. Text is typed as it is, a reference as its key, and all else as JSON.
import { RoomError } from "../base/errors.ts";
import { keyText } from "../protocol/inspection.ts";
import type { NamedSpec, Spec } from "../schema/spec.ts";
import { isRef } from "../schema/values.ts";

const TEXT_KINDS: Spec["kind"][] = ["string", "enum", "uuid"];

/** Unlike the lists' text, it is not rounded. */
export function textForField(spec: Spec, value: unknown): string {
  if (value === null) return "";
  if (spec.kind === "optional") return textForField(spec.of, value);
  if (spec.kind === "ref" && isRef(value)) return keyText(value);
  return TEXT_KINDS.includes(spec.kind) ? String(value) : JSON.stringify(value);
}

/** It checks only the form. The room checks the value. */
export function valueForField(field: NamedSpec, text: string): unknown {
  if (field.kind === "optional") return text === "" ? null : valueForField({ ...field.of, name: field.name }, text);
  if (TEXT_KINDS.includes(field.kind)) return text;
  const refusal = new RoomError("invalid_value", `${field.name} must be ${hintForField(field)}.`);
  if (field.kind === "ref") {
    const parts = text.trim().match(/^(\d+):g(\d+)$/);
    if (!parts && text.trim()) throw refusal;
    return parts && { type: field.type, id: Number(parts[1]), generation: Number(parts[2]) };
  }
  try {
    // A number that is too large would be sent as null, which clears an optional field.
    return JSON.parse(text, (_key, part) => {
      if (part === Infinity || part === -Infinity) throw refusal;
      return part;
    });
  } catch {
    throw refusal;
  }
}

export function hintForField(spec: Spec): string {
  switch (spec.kind) {
    case "bool":
    case "trigger":
      return "true or false";
    case "int":
      return "a whole number";
    case "fixed":
    case "float":
      return "a number";
    case "angle":
      return "a number of radians";
    case "string":
      return "text";
    case "uuid":
      return "a UUID";
    case "enum":
      return "a choice";
    case "bytes":
      return "a list of bytes, such as [1, 255]";
    case "ref":
      return `the key of a ${spec.type}, such as 7:g1`;
    case "list":
      return "a JSON list";
    case "map":
    case "struct":
      return "a JSON object";
    case "optional":
      return `${hintForField(spec.of)}, or empty for none`;
  }
}
