// A room in format 1 is a checkpoint and the journal entries after it. The checkpoint is a head, pages of slot records
// and regions of chunk records. It is only read: a boot upgrades it. docs/storage.md has the bytes.
import * as v from "valibot";
import { sameBytes } from "../../../base/bytes.ts";
import { bytesShape, countShape, readPacked, valuesShape } from "../../../storage/shapes.ts";
import type { Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import { type StoredRoom, UNRECORDED_SLOTS } from "../stored.ts";
import { decodeDefinition, encodeDefinition } from "./definition.ts";
import { entryShape, loadEntry } from "./entries.ts";
import { directReader, PAGE_BITS, readSlotRecords, upgradingReader } from "./slots.ts";

const headShape = v.object({
  definition: bytesShape,
  folded: countShape,
  pages: countShape,
  seed: countShape,
  settings: valuesShape,
  entry: entryShape,
});

export function foldedInFormat1(headBytes: Uint8Array): number {
  return readPacked(headShape, headBytes, "checkpoint").folded;
}

export function readFormat1(headBytes: Uint8Array, store: Store, config: Config): StoredRoom {
  const { journal } = store;
  const head = readPacked(headShape, headBytes, "checkpoint");
  const { pages } = head;
  const unchanged = sameBytes(head.definition, encodeDefinition(config));
  const definition = unchanged ? undefined : decodeDefinition(head.definition);
  const entryAt = (number: number) => readPacked(entryShape, journal.entry(number), "journal entry");
  const origin = {
    version: (definition ?? config).version,
    instance: store.boot?.restoredFrom ?? store.boot?.instance,
  };
  journal.open(head.folded);
  return {
    seed: head.seed,
    settings: head.settings,
    definition,
    keepsPages: false,
    *readEntries() {
      yield loadEntry(head.entry, origin);
      for (const number of journal.unfolded) yield loadEntry(entryAt(number), origin);
    },
    readSlots({ loader, tables, upgrade }) {
      const readEntity =
        upgrade && definition ? upgradingReader(definition.entities, upgrade) : directReader(loader, tables);
      // The last page is looked for first, so that a wrong number of pages is found out before any id is believed.
      if (pages > 0) store.pages.check(pages - 1);
      const idLimit = (pages << PAGE_BITS) + UNRECORDED_SLOTS + journal.unfoldedBytes;
      for (const number of journal.unfolded.reverse()) {
        readSlotRecords([entryAt(number).slots ?? new Uint8Array()], idLimit, loader, readEntity);
      }
      for (let page = 0; page < pages; page++) {
        readSlotRecords(store.pages.stream(page), (page + 1) << PAGE_BITS, loader, readEntity);
      }
    },
  };
}
