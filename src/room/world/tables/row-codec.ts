// A row's contents are a varint of its layout's number and then each field's exact value.
import { ByteReader, ByteWriter, joinBytes } from "../../../base/bytes.ts";
import type { Values } from "../../../base/data.ts";
import { Fault, show } from "../../../base/errors.ts";
import { readValue, writeValue } from "../../../schema/codec.ts";
import { carryFields } from "../../../schema/compatibility.ts";
import { carryWhole, findLostData } from "../../../schema/losses.ts";
import { findUnknownKind, type NamedSpec, type RecordSpec } from "../../../schema/spec.ts";
import { mapFields } from "../../../schema/values.ts";
import { type KeyRange, rangeOf, type SealedRow, seal, unseal } from "../../../storage/rows.ts";
import type { Config } from "../../core/config.ts";
import { checkMigratedData, describeMisfit } from "../../core/misfits.ts";
import type { RowLayout, TableCatalog } from "./catalog.ts";

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const writer = new ByteWriter();

/** Undefined for a row that is damaged. */
export function layoutIdOf(row: SealedRow): number | undefined {
  const contents = unseal(row);
  return contents && new ByteReader(contents).varint();
}

/** Between one table's keys and rows as the game has them, and as they are stored. */
export class RowCodec {
  readonly name: string;
  readonly fields: readonly NamedSpec[];
  private currentId: number | undefined;
  private readonly prefix: Uint8Array;
  private readonly config: Config;
  private readonly catalog: TableCatalog;

  constructor({ name, fields }: RecordSpec, config: Config, catalog: TableCatalog) {
    this.name = name;
    this.fields = fields;
    this.prefix = encoder.encode(`${name}\0`);
    this.config = config;
    this.catalog = catalog;
  }

  /** The fields as a row's layout has them. Whether one is indexed makes no difference to a row. */
  get storedFields(): NamedSpec[] {
    return this.fields.map(({ index: _, ...field }) => field);
  }

  /** Asked for only once the catalog has been loaded. */
  private get layoutId(): number {
    const { name: table, config, catalog } = this;
    this.currentId ??= catalog.idOf({ table, version: config.version, fields: this.storedFields });
    return this.currentId;
  }

  encodeKey(key: string): Uint8Array {
    return joinBytes([this.prefix, encoder.encode(key)]);
  }

  decodeKey(key: Uint8Array): string {
    return decoder.decode(key.subarray(this.prefix.length));
  }

  /** The stored keys of the rows whose own start with this. */
  range(prefix = ""): KeyRange {
    return rangeOf(this.encodeKey(prefix));
  }

  encode(key: Uint8Array, row: Values): Uint8Array {
    writer.clear();
    writer.varint(this.layoutId);
    for (const field of this.fields) writeValue(writer, field, row[field.name], "exact");
    return seal(key, writer.view());
  }

  /** The row under today's fields. Undefined if `migrateData` drops it. It throws only for this row (DP3). */
  decode(sealed: SealedRow): Values | undefined {
    const reader = new ByteReader(unseal(sealed) ?? this.refuse(sealed, "corrupt", "fails its checksum."));
    const id = reader.varint();
    const isCurrent = id === this.layoutId;
    const layout = this.catalog.layout(id) ?? this.refuse(sealed, "corrupt", "has no known layout.");
    if (!isCurrent && findUnknownKind([{ name: this.name, fields: layout.fields }])) {
      this.refuse(sealed, "newer_format", "has a kind of field that this Edgeroom does not know.");
    }
    const row = mapFields(layout.fields, (field) => readValue(reader, field, "exact"));
    if (isCurrent) return row;
    try {
      return this.fit(row, layout);
    } catch (cause) {
      return this.refuse(sealed, ...describeMisfit(this.config, cause), cause);
    }
  }

  /** The same, giving the error in place of throwing it. */
  tryDecode(sealed: SealedRow): Values | undefined | Fault {
    try {
      return this.decode(sealed);
    } catch (error) {
      if (error instanceof Fault) return error;
      throw error;
    }
  }

  private fit(row: Values, { fields, version }: RowLayout): Values | undefined {
    const { name, config } = this;
    if (config.migrateData && version < config.version) return this.migrate(row, version);
    try {
      const lost = findLostData(fields, this.fields, row, name);
      if (lost) throw new Error(`${lost}.`);
      return carryFields(this.fields, row, name);
    } catch (misfit) {
      if (!config.migrateData) throw misfit;
      return this.migrate(row, version);
    }
  }

  private migrate(row: Values, version: number): Values | undefined {
    const { name, fields, config } = this;
    const migrated = config.migrateData?.({ kind: "row", name, fields: structuredClone(row) }, version);
    const values = checkMigratedData(migrated);
    return values ? carryWhole(fields, values, name) : undefined;
  }

  private refuse({ key }: SealedRow, code: string, problem: string, cause?: unknown): never {
    throw new Fault(code, `The stored row ${this.name}[${show(this.decodeKey(key))}] ${problem}`, { cause });
  }
}
