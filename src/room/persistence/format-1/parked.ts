// The two blobs that only a parked room has. The bytes that the encoders give are good until anything else is packed.
import * as v from "valibot";
import { ByteReader, ByteWriter } from "../../../base/bytes.ts";
import { isValues } from "../../../base/data.ts";
import { packBriefly } from "../../../base/msgpack.ts";
import { decodeHeld, encodeHeld } from "../../../protocol/held-chunks.ts";
import type { Tags } from "../../../protocol/listing.ts";
import { bytesShape, countShape, finiteShape, readPacked, valuesShape } from "../../../storage/shapes.ts";
import type { ViewEntry } from "../../replication/view.ts";
import type { ParkedConnection, Summary } from "../stored.ts";

const summaryShape = v.object({
  tick: countShape,
  dueAtMs: v.union([finiteShape, v.literal(Infinity)]),
  connected: countShape,
  provisional: v.optional(v.boolean(), false),
  listing: v.object({
    instance: v.string(),
    open: v.boolean(),
    tags: v.custom<Tags>(isValues),
    players: countShape,
    maxPlayers: countShape,
    playerIds: v.array(v.string()),
    closed: v.boolean(),
  }),
});

const connectionsShape = v.array(
  v.object({
    connectionEpoch: countShape,
    frame: countShape,
    oldestEpoch: countShape,
    snapshotEpoch: countShape,
    input: valuesShape,
    transits: v.array(finiteShape),
    exact: v.array(finiteShape),
    view: bytesShape,
    held: bytesShape,
  }),
);

export function encodeSummary({ tick, dueAtMs, connected, provisional, listing }: Summary): Uint8Array {
  const { instance, open, tags, players, maxPlayers, playerIds, closed } = listing;
  const stored: v.InferOutput<typeof summaryShape> = {
    tick,
    dueAtMs,
    connected,
    provisional,
    listing: { instance, open, tags, players, maxPlayers, playerIds, closed },
  };
  return packBriefly(stored);
}

export function decodeSummary(bytes: Uint8Array): Summary {
  return readPacked(summaryShape, bytes, "summary");
}

export function encodeConnections(connections: readonly ParkedConnection[]): Uint8Array {
  const stored: v.InferOutput<typeof connectionsShape> = connections.map((connection) => {
    const { connectionEpoch, frame, oldestEpoch, snapshotEpoch, input, transits, exact } = connection;
    const [view, held] = [encodeView(connection.view), encodeHeld(connection.held)];
    return { connectionEpoch, frame, oldestEpoch, snapshotEpoch, input, transits, exact, view, held };
  });
  return packBriefly(stored);
}

export function decodeConnections(bytes: Uint8Array): ParkedConnection[] {
  return readPacked(connectionsShape, bytes, "connection list").map((stored) => {
    return { ...stored, view: decodeView(stored.view), held: decodeHeld(stored.held, "corrupt") };
  });
}

/** For each entity: the gap from the previous id, the baseline and the audience. */
function encodeView(entries: Iterable<ViewEntry>): Uint8Array {
  const writer = new ByteWriter();
  let previous = 0;
  for (const { id, baseline, audience } of entries) {
    writer.varint(id - previous);
    writer.varint(baseline);
    writer.u8(audience);
    previous = id;
  }
  return writer.finish();
}

/** The entries are decoded each time that they are gone through, since a room's views may have a million in all. */
function decodeView(bytes: Uint8Array): Iterable<ViewEntry> {
  return {
    *[Symbol.iterator]() {
      const reader = new ByteReader(bytes);
      for (let id = 0; reader.remaining > 0; ) {
        id += reader.varint();
        yield { id, baseline: reader.varint(), audience: reader.u8() };
      }
    },
  };
}
