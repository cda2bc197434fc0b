// A room in format 2 is its constants, a checkpoint and the journal entries after it. The checkpoint is a head, shelves
// of pages, and regions. Regions, the game's definition and a parked room's blobs are laid out as in format 1.
// docs/storage.md has the bytes.

import * as v from "valibot";
import { joinBytes, sameBytes } from "../../../base/bytes.ts";
import { pack, packBriefly } from "../../../base/msgpack.ts";
import { flattenMaps } from "../../../schema/maps.ts";
import { StorageDamage } from "../../../storage/blobs.ts";
import { bytesShape, countShape, readPacked, valuesShape } from "../../../storage/shapes.ts";
import { CONSTANTS, type Store } from "../../../storage/store.ts";
import type { Config } from "../../core/config.ts";
import type { RoomIdentity } from "../../core/metadata.ts";
import { EntityTable } from "../../world/entity-table.ts";
import { decodeDefinition, encodeDefinition } from "../format-1/definition.ts";
import { type Entry, type StoredRoom, UNRECORDED_SLOTS } from "../stored.ts";
import { EntityLoader } from "./entity-loader.ts";
import { decodeEntry, encodeEntry } from "./entries.ts";
import { loadCollections } from "./part-pages.ts";
import type { Shelves } from "./shelves.ts";

const constantsShape = v.object({
  definition: bytesShape,
  layout: bytesShape,
  seed: countShape,
  settings: valuesShape,
});

const headShape = v.object({
  /** The last journal entry that every page includes, and the last that all but the entities' pages do. */
  folded: countShape,
  asOf: countShape,
  collections: v.array(v.string()),
  shelves: v.array(countShape),
  /** The snapshots of the small parts, and the chunks whose region is damaged. */
  entry: bytesShape,
});

/** All that the entities' pages depend on. A deploy that leaves it alone leaves them alone. */
function layoutOf({ game }: Config): Uint8Array {
  return pack(game.schema.entities);
}

/** The bytes of these two are good only until anything else is packed. */
export function encodeConstants(config: Config, { seed, settings }: RoomIdentity): Uint8Array {
  return packBriefly({
    definition: encodeDefinition(config),
    layout: layoutOf(config),
    seed,
    settings: flattenMaps(settings),
  });
}

export function encodeHead(folded: number, asOf: number, shelves: Shelves, entry: Entry): Uint8Array {
  return packBriefly({ folded, asOf, ...shelves.contents, entry: joinBytes(encodeEntry(entry)) });
}

export function foldedInFormat2(headBytes: Uint8Array): number {
  return readPacked(headShape, headBytes, "checkpoint").folded;
}

export function readFormat2(headBytes: Uint8Array, store: Store, config: Config): StoredRoom {
  const { journal } = store;
  const head = readPacked(headShape, headBytes, "checkpoint");
  const constants = readPacked(constantsShape, store.meta.require(CONSTANTS).bytes, "constants");
  const unchanged = sameBytes(constants.definition, encodeDefinition(config));
  const definition = unchanged ? undefined : decodeDefinition(constants.definition);
  journal.open(head.folded);
  if (journal.last < head.asOf) throw new StorageDamage("A stored journal entry is missing.");
  let idLimit = UNRECORDED_SLOTS + journal.unfoldedBytes;
  return {
    seed: constants.seed,
    settings: constants.settings,
    definition,
    keepsPages: sameBytes(constants.layout, layoutOf(config)),
    *readEntries(parts, shelves) {
      idLimit += shelves.open(head);
      loadCollections(parts, shelves);
      yield decodeEntry(head.entry);
      for (const number of journal.unfolded) if (number > head.asOf) yield decodeEntry(journal.entry(number));
    },
    readSlots({ loader, tables: own, shelves, upgrade }) {
      const stored = upgrade && definition?.entities.map((type, index) => new EntityTable(type, index, 1));
      new EntityLoader({ shelves, journal, idLimit, loader, tables: stored ?? own, upgrade }).run();
    },
  };
}
