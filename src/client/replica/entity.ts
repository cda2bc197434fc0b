import { trusted, type Values } from "../../base/data.ts";
import { moves } from "../../protocol/wire-2/motion.ts";
import { isEditable } from "../../schema/edits.ts";
import { type Scale, scaleOf } from "../../schema/scale.ts";
import { byName, type NamedSpec, type Ref, type Schema } from "../../schema/spec.ts";
import type { EntityTags } from "../../schema/tags.ts";

/** What a game's client code holds: a plain object with the key and the fields. */
export type EntityObject = Values & Ref & { alive: boolean; ownerId: string | null; team: string | null };

export interface WireField {
  name: string;
  spec: NamedSpec;
  scale: Scale | undefined;
  editable: boolean;
  /** Whether this client's own game has the field. Others are read and left out (ST7). */
  known: boolean;
}

/** An entity type as the room sends it. */
export interface WireType {
  name: string;
  known: boolean;
  /** The room's fields, and then the tags. */
  fields: WireField[];
  /** The places of those whose next difference a motion section predicts. */
  movingFields: number[];
  objects: Set<EntityObject>;
}

/** A type keeps the objects that it had under an `earlier` schema, until a snapshot says what has become of them. */
export function wireTypes(room: Schema, own: Schema, tags: NamedSpec, earlier: readonly WireType[]): WireType[] {
  return room.entities.map(({ name, fields }) => {
    const mine = byName(own.entities, name);
    const wireField = (spec: NamedSpec) => {
      const ownField = byName(mine?.fields ?? [], spec.name);
      // Taking the name from the client's own schema gives the engine a string that it has already interned.
      const name = ownField?.name ?? spec.name;
      return { name, spec, scale: scaleOf(spec), editable: isEditable(spec), known: ownField !== undefined };
    };
    const objects = byName(earlier, name)?.objects ?? new Set();
    const movingFields = fields.flatMap((spec, place) => (moves(spec, scaleOf(spec)) ? place : []));
    return { name, known: mine !== undefined, fields: [...fields, tags].map(wireField), movingFields, objects };
  });
}

/** One with no fields yet, which is not alive. */
export function newObject(type: string, id: number, generation: number): EntityObject {
  return { type, id, generation, alive: false, ownerId: null, team: null };
}

/** The fields of an object that are numbers. */
export function numbersOf({ id: _id, generation: _generation, ...fields }: EntityObject): Record<string, number> {
  return trusted(Object.fromEntries(Object.entries(fields).filter(([, value]) => typeof value === "number")));
}

/** What the replica knows of one life of one entity. */
export class ReplicaEntity {
  readonly id: number = 0;
  readonly generation: number = 0;
  readonly object: EntityObject;
  type: WireType;
  version = 0;
  /** Each number as the wire has it, which is what differences add to. NaN for a field that is not disclosed. */
  rounded: number[];
  /** The disclosed fields that any difference may be added to, as `fieldBit`s. Others are checked one by one. */
  addable = 0;
  tags: EntityTags | undefined;
  /** By field, the lists and maps as the room last sent them, which is what edits apply to. */
  collections: Map<number, unknown> | undefined;
  /** Where its latest motion is in the `MotionHistory`, or -1. */
  motion = -1;
  /** By field, its differences in the last motion section that had it, and which section that was. */
  lastStep: number[] | undefined;
  steppedIn = 0;
  /** Counts its resets, so that prediction can tell a jump from an error. */
  resets = 0;

  /** `guessed` is the object that the game already holds for this life. */
  constructor(type: WireType, id: number, generation: number, guessed?: EntityObject) {
    this.id = id;
    this.generation = generation;
    this.type = type;
    this.rounded = new Array(type.fields.length).fill(Number.NaN);
    this.object = guessed ?? newObject(type.name, id, generation);
    this.object.alive = true;
  }

  /** A snapshot has its own types, in which a deploy may have changed or moved the fields. */
  followType(type: WireType): void {
    const specsOf = ({ fields }: WireType) => JSON.stringify(fields.map(({ spec }) => spec));
    if (this.collections && specsOf(type) !== specsOf(this.type)) this.collections = undefined;
    this.type = type;
    this.rounded = new Array(type.fields.length).fill(Number.NaN);
    this.addable = 0;
    this.lastStep = undefined;
  }
}
