import { isValues, trusted, type Values } from "../base/data.ts";
import { guestKeyFor } from "../client/api/guest.ts";
import type { Host } from "../client/connection/host.ts";
import { Transport } from "../client/connection/transport.ts";
import { checkKinds } from "../schema/compatibility.ts";
import type { Game } from "../schema/infer.ts";
import type { NamedSpec, Schema, Spec } from "../schema/spec.ts";
import { defineMaterials } from "../voxel/materials.ts";

/** A hello that names the wrong schema is answered with the room's, and takes no seat. */
function askSchema(host: Host, token: string | undefined): Promise<Schema> {
  const { promise, resolve, reject } = Promise.withResolvers<Schema>();
  const transport: Transport = new Transport(host, () => ({ token, guestKey: guestKeyFor() }), {
    open: () => transport.send({ kind: "hello", fingerprint: 2 ** 32, predicts: false, clockMs: 0 }),
    message(bytes) {
      try {
        const frame = transport.decodeFrame(bytes);
        if (frame?.kind === "schema") resolve(frame.schema);
      } catch (error) {
        reject(error);
      }
    },
    lost: reject,
    roundTrip() {},
  });
  void transport.connect();
  return promise.finally(() => transport.abandon());
}

/** A room does not publish its join arguments, so the client is given fields that fit, and the room is the judge. */
function fieldsFitting(values: Values): NamedSpec[] {
  const specOf = (value: unknown): Spec => {
    if (Array.isArray(value)) return { kind: "list", of: specOf(value[0]), max: Infinity };
    if (isValues(value)) return { kind: "struct", fields: fieldsFitting(value) };
    if (typeof value === "string") return { kind: "string", max: Infinity };
    return { kind: typeof value === "boolean" ? "bool" : "float" };
  };
  return Object.entries(values).map(([name, value]) => ({ name, kind: "optional", of: specOf(value) }));
}

/** As much of a room's game as a client needs, without its source. */
export async function discoverGame(host: Host, token: string | undefined, args: Values = {}): Promise<Game> {
  const schema = await askSchema(host, token);
  checkKinds(schema);
  const known = { schema, materials: defineMaterials({}), settings: [], joinArgs: fieldsFitting(args) };
  return trusted({ name: schema.name, $: known });
}
