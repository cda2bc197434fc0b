import { trusted, type Values } from "../../base/data.ts";
import { type NamedSpec, type Spec, unknownKind } from "../../schema/spec.ts";
import { defaultOf } from "../../schema/values.ts";
import { braced, indented, NameScope, quoted, summary } from "./syntax.ts";

/** Every type is named from the root, since a game's own names could hide any shorter form. */
export const RUNTIME = "global::Edgeroom";
export const COLLECTIONS = "global::System.Collections.Generic";

/** A field as C# has it. */
interface FieldType {
  name: string;
  /** The expression of its `Codec`. */
  codec: string;
  /** How it can be absent: as `Nullable`, as a null object, or by a null that it has already. */
  absence: "Nullable" | "Optional" | "own";
  literal(value: unknown): string;
}

function builtIn(name: string, codec: string, absence: FieldType["absence"], literal: FieldType["literal"]): FieldType {
  return { name, codec: `${RUNTIME}.Codec.${codec}`, absence, literal };
}

const text = (value: unknown) => quoted(String(value));
const BOOL = builtIn("bool", "Bool", "Nullable", String);
const INT = builtIn("long", "Int", "Nullable", (value) => `${value}L`);
const NUMBER = builtIn("double", "Number", "Nullable", (value) => `${value}d`);
const TEXT = builtIn("string", "Text", "Optional", text);
const UUID = builtIn("global::System.Guid", "Uuid", "Nullable", (value) => `new global::System.Guid(${text(value)})`);
const BYTES = builtIn("byte[]", "Bytes", "Optional", (value) => `new byte[] { ${value} }`);

/** Gives each field its C# type, and collects the enums, classes and codecs that those need. */
export class FieldTypes {
  readonly declarations: string[][] = [];
  /** By expression, in an order in which each needs only those before it. */
  private readonly codecs = new Map<string, { field: string; type: string }>();
  /** Enums and structs that are alike share a type, so that a value can go from a field to an argument. */
  private readonly byShape = new Map<string, FieldType>();
  private readonly names: NameScope;
  private readonly root: string;
  private readonly codecClass: string;
  private readonly entityClasses: ReadonlyMap<string, string>;

  constructor(names: NameScope, root: string, codecClass: string, entityClasses: ReadonlyMap<string, string>) {
    this.names = names;
    this.root = root;
    this.codecClass = codecClass;
    this.entityClasses = entityClasses;
  }

  /** `path` names the enum or the class that the field may need. */
  of(spec: Spec, path: string): FieldType {
    switch (spec.kind) {
      case "bool":
      case "trigger":
        return BOOL;
      case "int":
        return INT;
      case "fixed":
      case "float":
      case "angle":
        return NUMBER;
      case "string":
        return TEXT;
      case "uuid":
        return UUID;
      case "bytes":
        return BYTES;
      case "enum":
        return this.shared(spec.values, () => this.enumOf(spec.values, this.names.member(path)));
      case "struct":
        return this.shared(spec.fields, () =>
          this.classOf(spec.fields, this.names.member(path), summary("A value of the struct %.", path)),
        );
      case "ref":
        return this.refTo(spec.type);
      case "list":
        return this.listOf(this.of(spec.of, `${path} item`));
      case "map":
        return this.mapOf(this.of(spec.of, `${path} value`));
      case "optional":
        return this.orNull(this.of(spec.of, path));
      default:
        return unknownKind(spec);
    }
  }

  orNull(type: FieldType): FieldType {
    if (type.absence === "own") return { ...type, literal: () => "null" };
    const literal = (value: unknown) => (value === undefined ? "null" : type.literal(value));
    return this.composed(`${type.name}?`, `${type.absence}(${type.codec})`, "own", literal);
  }

  /** Declares a class with a property for each field, which starts as the field's default. */
  classOf(fields: readonly NamedSpec[], className: string, comment: string): FieldType & { write: string } {
    const scope = new NameScope(className);
    const name = `${this.root}.${className}`;
    const members = fields.map((spec) => {
      return { spec, member: scope.member(spec.name), type: this.of(spec, `${className} ${spec.name}`) };
    });
    const properties = members.map(({ spec, member, type }) => [
      summary(
        spec.kind === "trigger" ? "The trigger %. Each time that it is sent as true is one press." : "The field %.",
        spec.name,
      ),
      `public ${type.name} ${member} { get; set; } = ${type.literal(defaultOf(spec))};`,
    ]);
    const reads = members.map(({ spec, member, type }) => {
      return `value.${member} = fields.Get(${quoted(spec.name)}, ${type.codec}, value.${member});`;
    });
    const writes = members.map(
      ({ spec, member, type }) => `.Set(${quoted(spec.name)}, ${type.codec}, value.${member})`,
    );
    // No member of a game's starts with a small letter, so these two cannot clash with one.
    const read = [
      `internal static ${name} read(${RUNTIME}.FieldValues fields)`,
      ...braced([`var value = new ${name}();`, ...reads, "return value;"]),
    ];
    const write = [`internal static ${RUNTIME}.FieldValues write(${name} value) =>`, ...indented(chain(writes, ";"))];
    this.declarations.push([
      comment,
      `public sealed partial class ${className}`,
      ...braced(...properties, read, write),
    ]);
    const literal = (value: unknown) => {
      const set = members.map(
        ({ spec, member, type }) => `${member} = ${type.literal(trusted<Values>(value)[spec.name])}`,
      );
      return `new ${name} { ${set.join(", ")} }`;
    };
    const type = this.composed(name, `Struct<${name}>(${name}.read, ${name}.write)`, "Optional", literal);
    return { ...type, write: `${name}.write` };
  }

  /** Call it last. */
  codecDeclaration(): string[] {
    const fields = Array.from(this.codecs, ([made, { field, type }]) => {
      return `internal static readonly ${RUNTIME}.Codec<${type}> ${field} = ${RUNTIME}.Codec.${made};`;
    });
    return [`internal static class ${this.codecClass}`, ...braced(fields)];
  }

  private shared(shape: unknown, declare: () => FieldType): FieldType {
    const key = JSON.stringify(shape);
    const type = this.byShape.get(key) ?? declare();
    this.byShape.set(key, type);
    return type;
  }

  private composed(
    name: string,
    made: string,
    absence: FieldType["absence"],
    literal: FieldType["literal"],
  ): FieldType {
    const codec = this.codecs.get(made) ?? { field: `codec${this.codecs.size}`, type: name };
    this.codecs.set(made, codec);
    return { name, codec: `${this.root}.${this.codecClass}.${codec.field}`, absence, literal };
  }

  private enumOf(values: readonly string[], enumName: string): FieldType {
    const scope = new NameScope();
    const name = `${this.root}.${enumName}`;
    const members = values.map((value) => scope.member(value));
    this.declarations.push([
      summary("A name that the room has gained since this file was written is read as -1."),
      `public enum ${enumName}`,
      ...braced(...members.map((member, place) => [summary("The value %.", values[place]), `${member},`])),
    ]);
    const qualified = members.map((member) => `${name}.${member}`);
    const made = `Enum(new[] { ${values.map(quoted).join(", ")} }, new[] { ${qualified.join(", ")} }, (${name})(-1))`;
    return this.composed(name, made, "Nullable", (value) => qualified[values.indexOf(String(value))]);
  }

  private refTo(type: string): FieldType {
    const target = `${this.root}.${this.entityClasses.get(type)}`;
    return this.composed(`${RUNTIME}.Ref<${target}>?`, `Ref<${target}>(${quoted(type)})`, "own", () => "null");
  }

  private listOf(item: FieldType): FieldType {
    const literal = (value: unknown) =>
      `new ${COLLECTIONS}.List<${item.name}> { ${trusted<unknown[]>(value).map(item.literal).join(", ")} }`;
    return this.composed(`${COLLECTIONS}.IReadOnlyList<${item.name}>`, `List(${item.codec})`, "Optional", literal);
  }

  private mapOf(item: FieldType): FieldType {
    const literal = (value: unknown) => {
      const entries = Array.from(
        trusted<Map<string, unknown>>(value),
        ([key, each]) => `[${quoted(key)}] = ${item.literal(each)}`,
      );
      return `new ${COLLECTIONS}.Dictionary<string, ${item.name}> { ${entries.join(", ")} }`;
    };
    const name = `${COLLECTIONS}.IReadOnlyDictionary<string, ${item.name}>`;
    return this.composed(name, `Map(${item.codec})`, "Optional", literal);
  }
}

/** The lines of an expression that makes `FieldValues`, with `end` after the last. */
export function chain(setters: string[], end: string): string[] {
  const lines = [`new ${RUNTIME}.FieldValues()`, ...indented(setters)];
  return lines.with(-1, `${lines.at(-1)}${end}`);
}
