// Entities in the mail (XR2). They go by the names of their type and fields, since the receiver may run other code. A
// reference among them has its target's place in the letter as its id, and any other reference is null.
import * as v from "valibot";
import { isValues, trusted, type Values } from "../../../base/data.ts";
import { messageOf, show } from "../../../base/errors.ts";
import { fromRecordedFields, toRecordedFields } from "../../../protocol/recorded-values.ts";
import { carryGiven, carryValue } from "../../../schema/compatibility.ts";
import { refuseStrayValues } from "../../../schema/losses.ts";
import { byName, holdsKind, type NamedSpec, type Ref } from "../../../schema/spec.ts";
import { type EntityTags, TAGS } from "../../../schema/tags.ts";
import { invalidValue, replaceRefs, sameValue } from "../../../schema/values.ts";
import { valuesShape } from "../../../storage/shapes.ts";
import { isPlaceable } from "../../../voxel/boxes.ts";
import type { Config, StoredEntity } from "../../core/config.ts";
import type { Transaction } from "../../core/transaction.ts";
import type { Entities } from "../../world/entities.ts";
import type { EntityTable } from "../../world/entity-table.ts";
import { fieldsOf, type Handle } from "../../world/handle.ts";
import { Unreadable } from "./letters.ts";

export const cargoShape = v.array(
  v.object({
    type: v.string(),
    fields: valuesShape,
    /** The fields that are at their defaults, which a receiver that lacks them loses nothing by leaving out (DP2). */
    defaulted: v.array(v.string()),
    tags: v.unknown(),
  }),
);
type Carried = v.InferOutput<typeof cargoShape>[number];

/** An entity that these rules can spawn. */
interface Fitted {
  table: EntityTable;
  values: Values;
  tags: EntityTags | undefined;
}
/** By place in the letter. One that `migrate` has dropped is undefined. */
type FittedCargo = readonly (Fitted | undefined)[];

/** The entities that are about to leave. */
class Consignment {
  readonly handles: readonly Handle[];
  private readonly places: ReadonlyMap<number, number>;

  constructor(handles: Iterable<Handle>) {
    this.handles = [...new Set(handles)];
    this.places = new Map(this.handles.map(({ id }, place) => [id, place]));
  }

  /** Checked values, with their references as a letter has them. */
  relink(fields: readonly NamedSpec[], values: Values): Values {
    return replaceRefs(fields, values, "", (ref) => {
      const key = ref && this.keyOf(ref);
      return key ? { type: ref.type, ...key } : null;
    });
  }

  private keyOf({ id, generation }: Omit<Ref, "type">): Omit<Ref, "type"> | undefined {
    const place = this.places.get(id) ?? -1;
    return this.handles[place]?.generation === generation ? { id: place, generation: 0 } : undefined;
  }

  /** An attachment goes along only if the parent does. */
  private tagsOf({ $tags: tags }: Handle): EntityTags | undefined {
    if (!tags?.attachment) return tags;
    const key = this.keyOf(tags.attachment);
    return { ...tags, attachment: key && { ...tags.attachment, ...key } };
  }

  pack(): Carried[] {
    return this.handles.map((handle) => {
      const { fields, columns } = handle.$table;
      const values = this.relink(fields, fieldsOf(handle));
      const defaulted = fields.filter(({ name }, place) => sameValue(values[name], columns[place].initial));
      return {
        type: handle.type,
        fields: toRecordedFields(values),
        defaulted: defaulted.map(({ name }) => name),
        tags: this.tagsOf(handle),
      };
    });
  }
}

/** The entities that have come, by place in the letter. */
export class Unloaded {
  readonly byPlace: readonly (Handle | undefined)[];

  constructor(byPlace: readonly (Handle | undefined)[]) {
    this.byPlace = byPlace;
  }

  get entities(): Handle[] {
    return this.byPlace.filter((handle) => handle !== undefined);
  }

  /** Checked values, with each reference replaced by its new entity or by null. */
  relink(fields: readonly NamedSpec[], values: Values): Values {
    return replaceRefs(fields, values, "", (ref: Ref | null) => {
      const handle = ref ? this.byPlace[ref.id] : undefined;
      return handle && handle.type === ref?.type ? handle : null;
    });
  }
}

/** Takes entities out of the room for a letter, and spawns those that a letter brings. */
export class Cargo {
  private readonly config: Config;
  private readonly entities: Entities;
  private readonly transaction: Transaction<Handle>;

  constructor(config: Config, entities: Entities, transaction: Transaction<Handle>) {
    this.transaction = transaction;
    this.config = config;
    this.entities = entities;
  }

  /** What a game has asked to be carried. Throws for an entity that is gone. */
  consign(carry: unknown, where: string, first?: Handle): Consignment {
    if (!Array.isArray(carry)) throw invalidValue(`The carry of ${where}`, "a list of entities", carry);
    return new Consignment([...(first ? [first] : []), ...carry.map((entity) => this.entities.require(entity, where))]);
  }

  /** Destroys the entities here, once their letter is in the outbox. */
  takeAway({ handles }: Pick<Consignment, "handles">, to: string): void {
    for (const handle of handles) {
      this.entities.destroy(handle);
      this.transaction.witness?.noteMail(handle, { to });
    }
  }

  /**
   * Fits carried entities to these rules, and changes nothing. It throws `Unreadable` rather than lose a value that
   * `migrate` was not asked about.
   */
  fit(cargo: readonly Carried[], version: number): FittedCargo {
    return cargo.map((carried) => {
      try {
        return this.fitOne(carried, version);
      } catch (cause) {
        throw new Unreadable(`A carried ${carried.type} does not fit the rules: ${messageOf(cause)}`, { cause });
      }
    });
  }

  private fitOne({ type, fields: recorded, defaulted, tags }: Carried, version: number): Fitted | undefined {
    const fields = fromRecordedFields(recorded);
    const { migrate, version: current } = this.config;
    const known = this.entities.slots.tableNamed(type)?.fields ?? [];
    const inUse = Object.entries(fields).filter(([name]) => !defaulted.includes(name) || byName(known, name));
    const isOlder = version < current;
    if (!(migrate && isOlder)) {
      try {
        return this.carry({ type, fields: Object.fromEntries(inUse) }, tags, true);
      } catch (misfit) {
        if (!migrate) throw misfit;
      }
    }
    const migrated = migrate?.({ type, fields: structuredClone(fields) }, version);
    // At the same version the letter may as well be from newer code, of which this `migrate` knows nothing.
    if (migrated === null && isOlder) return undefined;
    if (!isValues(migrated) || !isValues(migrated.fields)) throw new Error(`migrate gave ${show(migrated)}.`);
    return this.carry({ type: String(migrated.type), fields: migrated.fields }, tags, !isOlder);
  }

  private carry({ type, fields }: StoredEntity, tags: unknown, mustKeepAll: boolean): Fitted {
    const table = this.entities.slots.tableNamed(type);
    if (!table) throw new Error(`The game has no type ${show(type)}.`);
    if (mustKeepAll) refuseStrayValues(table.fields, fields, type);
    const checked = trusted<EntityTags | undefined>(carryValue(TAGS, tags, "tags"));
    if (checked?.attachment && checked.attachment.offset.length !== 3)
      throw new Error("Its attachment has an offset that is not [x, y, z].");
    if (checked?.overlay && !isPlaceable(checked.overlay)) throw new Error("Its overlay has an impossible box.");
    return { table, values: carryGiven(table.fields, fields, type), tags: checked };
  }

  /** Spawns them as new lives. A team and an overlay belong to the room that they were in, so only those that come back have them. */
  unload(cargo: FittedCargo, from: string, returning = false): Unloaded {
    const { entities } = this;
    const linking = ({ table, values }: Fitted) =>
      table.fields.filter((field) => field.name in values && holdsKind(field, "ref"));
    const unloaded = new Unloaded(
      cargo.map((fitted) => {
        if (!fitted) return undefined;
        const { table, values, tags } = fitted;
        const handle = entities.spawn(table, { ...values, ...replaceRefs(linking(fitted), values, "", () => null) });
        if (tags) entities.setTags(handle, returning ? { ...tags, attachment: undefined } : { ownerId: tags.ownerId });
        this.transaction.witness?.noteMail(handle, { from });
        return handle;
      }),
    );
    for (const [place, fitted] of cargo.entries()) {
      const handle = unloaded.byPlace[place];
      if (fitted && handle) Object.assign(handle, unloaded.relink(linking(fitted), fitted.values));
      const attachment = fitted?.tags?.attachment;
      const parent = attachment && unloaded.byPlace[attachment.id];
      if (attachment && handle?.$table.position && parent?.$table.position) {
        entities.attach(handle, parent, attachment.offset);
      }
    }
    return unloaded;
  }

  /** Spawns the entities of a refused letter again. They were the room's own, so no limit keeps them out. */
  takeBack(cargo: FittedCargo, from: string): Unloaded {
    const unload = () => this.entities.exempt(() => this.unload(cargo, from, true));
    return this.transaction.because({ kind: "message", name: "returned" }, unload);
  }
}
