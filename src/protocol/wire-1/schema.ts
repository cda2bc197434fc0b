// A client of `edgeroom.1` cannot read a map, so it is told of a game that has none.
import { carryValue } from "../../schema/compatibility.ts";
import {
  type CommandSpec,
  holdsKind,
  type NamedSpec,
  type RecordSpec,
  type Schema,
  type Spec,
} from "../../schema/spec.ts";
import { isRequired } from "../../schema/values.ts";

/** The same object if it has no map. A command that cannot be called without one is left out. */
export function withoutMaps(schema: Schema): Schema {
  const record = ({ name, fields }: RecordSpec) => ({ name, fields: fieldsWithoutMaps(fields) });
  const command = ({ name, args, returns }: CommandSpec) => {
    return { name, args: fieldsWithoutMaps(args), returns: returns ? specWithoutMaps(returns) : returns };
  };
  const shown = {
    name: schema.name,
    entities: schema.entities.map(record),
    input: fieldsWithoutMaps(schema.input),
    commands: schema.commands.filter(({ args }) => !args.some(needsMap)).map(command),
    events: schema.events.map(record),
  };
  return JSON.stringify(shown) === JSON.stringify(schema) ? schema : shown;
}

/** What such a client is sent of a result or an event. A value that its field no longer holds is not sent at all. */
export function showAs(spec: Spec | null | undefined, value: unknown): unknown {
  try {
    return spec ? carryValue(spec, value, "") : undefined;
  } catch {
    return undefined;
  }
}

function fieldsWithoutMaps(fields: readonly NamedSpec[]): NamedSpec[] {
  return fields.flatMap((field) => specWithoutMaps(field) ?? []);
}

/** A struct loses its members that are maps. Whatever is then left empty goes too. */
function specWithoutMaps<S extends Spec>(spec: S): S | undefined {
  if (!holdsKind(spec, "map")) return spec;
  if (spec.kind === "struct") {
    const fields = fieldsWithoutMaps(spec.fields);
    return fields.length > 0 ? withDefault({ ...spec, fields }) : undefined;
  }
  const of = (spec.kind === "list" || spec.kind === "optional") && specWithoutMaps(spec.of);
  return of ? withDefault({ ...spec, of }) : undefined;
}

function withDefault<S extends Spec>(spec: S): S {
  return spec.default === undefined ? spec : { ...spec, default: showAs(spec, spec.default) };
}

function needsMap(spec: Spec): boolean {
  if (!isRequired(spec)) return false;
  return spec.kind === "struct"
    ? spec.fields.some(needsMap)
    : spec.kind === "list"
      ? needsMap(spec.of)
      : spec.kind === "map";
}
