// A room in format 1 is a checkpoint and the journal entries after it. The checkpoint is a head, pages of slot records
// and regions of chunk records. docs/storage.md has the bytes.
import * as v from "valibot";
import { sameBytes } from "../../../base/bytes.ts";
import type { Values } from "../../../base/data.ts";
import { packBriefly } from "../../../base/msgpack.ts";
import { bytesShape, countShape, readPacked, valuesShape } from "../../../storage/shapes.ts";
import type { Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import type { Entry, StoredRoom } from "../stored.ts";
import { decodeDefinition, encodeDefinition } from "./definition.ts";
import { entryShape, loadEntry, storeEntry } from "./entries.ts";
import { directReader, PAGE_BITS, readSlotRecords, upgradingReader } from "./slots.ts";

/** More slots than a rolled-back handler can leave without a record. It keeps a bad id from asking for all memory. */
const UNRECORDED_SLOTS = 2 ** 20;

const headShape = v.object({
  definition: bytesShape,
  folded: countShape,
  pages: countShape,
  seed: countShape,
  settings: valuesShape,
  entry: entryShape,
});

interface Head {
  /** What `encodeDefinition` gives. */
  definition: Uint8Array;
  /** The last journal entry that the checkpoint includes. */
  folded: number;
  pages: number;
  seed: number;
  settings: Values;
  entry: Entry;
}

/** The bytes of these two are good only until anything else is packed. */
export function encodeHead({ definition, folded, pages, seed, settings, entry }: Head): Uint8Array {
  return packBriefly({ definition, folded, pages, seed, settings, entry: storeEntry(entry) });
}

export function encodeJournalEntry(entry: Entry, slotRecords: Uint8Array): Uint8Array {
  return packBriefly(storeEntry(entry, slotRecords));
}

export function readRoom(headBytes: Uint8Array, store: Store, config: Config): StoredRoom {
  const head = readPacked(headShape, headBytes, "checkpoint");
  const { pages } = head;
  const definition = sameBytes(head.definition, encodeDefinition(config))
    ? undefined
    : decodeDefinition(head.definition);
  const journal = store.journal.replay(head.folded).map(({ bytes }) => readPacked(entryShape, bytes, "journal entry"));
  return {
    seed: head.seed,
    settings: head.settings,
    definition,
    checkpoint: loadEntry(head.entry),
    journal: journal.map(loadEntry),
    readSlots(loader, tables, upgrade) {
      const readEntity = definition ? upgradingReader(definition.entities, upgrade) : directReader(loader, tables);
      const journalled = journal.flatMap(({ slots }) => slots ?? []);
      // The last page is looked for first, so that a wrong number of pages is found out before any id is believed.
      if (pages > 0) store.pages.require(pages - 1);
      const idLimit = journalled.reduce((sum, bytes) => sum + bytes.length, (pages << PAGE_BITS) + UNRECORDED_SLOTS);
      for (const bytes of journalled.toReversed()) readSlotRecords(bytes, idLimit, loader, readEntity);
      for (let page = 0; page < pages; page++) {
        readSlotRecords(store.pages.require(page).bytes, (page + 1) << PAGE_BITS, loader, readEntity);
      }
    },
  };
}
