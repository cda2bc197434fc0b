import * as v from "valibot";
import { pack } from "../../../base/msgpack.ts";
import { countShape, fieldsShape, readPacked } from "../../../storage/shapes.ts";
import type { Config } from "../../core/config.ts";
import { materialShape, storeMaterial } from "../../world/material-list.ts";
import type { StoredDefinition } from "../stored.ts";

const definitionShape = v.object({
  version: countShape,
  entities: v.array(v.object({ name: v.string(), fields: fieldsShape })),
  settings: fieldsShape,
  materials: v.array(materialShape),
});

/** A boot compares these bytes with the stored ones. They also cover all that a parked connection's snapshot told it. */
export function encodeDefinition({ game, version, fingerprint, tickRate, world, limits }: Config): Uint8Array {
  const { messageBytes, messagesPerSecond, messageBurst, unansweredCommands } = limits;
  return pack({
    version,
    entities: game.schema.entities,
    settings: game.settings,
    materials: game.materials.map(storeMaterial),
    welcome: [fingerprint, tickRate, world?.bounds, messageBytes, messagesPerSecond, messageBurst, unansweredCommands],
  });
}

export function decodeDefinition(bytes: Uint8Array): StoredDefinition {
  return readPacked(definitionShape, bytes, "definition");
}
