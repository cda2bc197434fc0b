import { scaleOf } from "../../schema/scale.ts";
import type { NamedSpec, RecordSpec } from "../../schema/spec.ts";
import { type FieldTypes, RUNTIME } from "./field-types.ts";
import { braced, NameScope, summary } from "./syntax.ts";

/** What `Edgeroom.Entity` has, and what is added to it here. */
const INHERITED = "Id Generation IsAlive OwnerId Team Pose Read ReadDrawn ReadNumber Write WriteNumber State Bind";

/** How the fields that are kept as doubles are read and written without boxing, by C# type. */
const UNBOXED: Record<string, { read(number: string): string; written: string } | undefined> = {
  double: { read: (number) => number, written: "value" },
  long: { read: (number) => `(long)${number}`, written: "value" },
  bool: { read: (number) => `${number} != 0`, written: "value ? 1 : 0" },
};

/** The class of an entity type, and the struct of its pose if it has numbers. */
export function entityDeclarations(
  { name, fields }: RecordSpec,
  className: string,
  { types, names, root }: { types: FieldTypes; names: NameScope; root: string },
): string[][] {
  const scope = new NameScope(className, ...INHERITED.split(" "));
  const properties = fields.map((spec, place) => property(spec, place, scope.member(spec.name), className, types));
  const declare = (...members: string[][]) => [
    summary("An entity of the type %.", name),
    `public sealed partial class ${className} : ${RUNTIME}.Entity`,
    ...braced([`internal ${className}() { }`], ...members),
  ];
  const drawn = fields.filter((spec) => scaleOf(spec) && !scaleOf(spec)?.labels);
  if (drawn.length === 0) return [declare(...properties)];
  const poseName = names.member(`${className} pose`);
  const numbers = drawn.map((spec) => `ReadDrawn(${fields.indexOf(spec)})`).join(", ");
  const pose = [
    summary("Its numbers for drawing now: predicted for the avatar, and otherwise interpolated."),
    `public ${root}.${poseName} Pose => new ${root}.${poseName}(${numbers});`,
  ];
  return [declare(...properties, pose), poseStruct(poseName, drawn, name)];
}

function property(spec: NamedSpec, place: number, member: string, className: string, types: FieldTypes): string[] {
  const isPublic = (spec.visibleTo ?? "everyone") === "everyone";
  const own = types.of(spec, `${className} ${spec.name}`);
  const { name, codec } = isPublic ? own : types.orNull(own);
  const unboxed = UNBOXED[name];
  const read = unboxed ? unboxed.read(`ReadNumber(${place})`) : `Read(${place}, ${codec})`;
  const comment = `The field %.${isPublic ? "" : " It is null while the player may not see it."}`;
  if (!spec.volatile || !scaleOf(spec)) return [summary(comment, spec.name), `public ${name} ${member} => ${read};`];
  const write = unboxed ? `WriteNumber(${place}, ${unboxed.written})` : `Write(${place}, ${codec}, value)`;
  return [
    summary(`${comment} Only a move may set it.`, spec.name),
    `public ${name} ${member} { get => ${read}; set => ${write}; }`,
  ];
}

function poseStruct(structName: string, fields: NamedSpec[], type: string): string[] {
  const scope = new NameScope(structName);
  const members = fields.map(({ name }) => scope.member(name));
  const parameters = members.map((_member, place) => `double number${place}`).join(", ");
  const assignments = members.map((member, place) => `${member} = number${place};`);
  const properties = members.map((member, place) => [
    summary("The field %.", fields[place].name),
    `public double ${member} { get; }`,
  ]);
  return [
    summary("Where a % is drawn. A number that the player may not see is NaN.", type),
    `public readonly struct ${structName}`,
    ...braced([`internal ${structName}(${parameters})`, ...braced(assignments)], ...properties),
  ];
}
