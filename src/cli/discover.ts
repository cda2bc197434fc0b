import { trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import { decodeClose } from "../protocol/close.ts";
import { decodeFrame } from "../protocol/frames.ts";
import { offerProtocols } from "../protocol/handshake.ts";
import { encodeMessage } from "../protocol/messages.ts";
import type { Game } from "../schema/infer.ts";
import type { Schema } from "../schema/spec.ts";
import { defineMaterials } from "../voxel/materials.ts";

const ANSWER_MS = 15_000;

/** A hello that names no schema is answered with the room's, and takes no seat. */
function askSchema(socket: WebSocket, url: string): Promise<Schema> {
  return new Promise((resolve, reject) => {
    const unreachable = () =>
      reject(new RoomError("unreachable", `No room answered at ${url}. Is the Worker running there?`));
    setTimeout(unreachable, ANSWER_MS).unref();
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(encodeMessage({ kind: "hello", predicts: false, clockMs: 0 }).slice());
    socket.onerror = unreachable;
    socket.onclose = ({ code, reason }) => reject(decodeClose(code, reason));
    socket.onmessage = ({ data }) => {
      try {
        const frame = decodeFrame(new Uint8Array(data));
        if (frame.kind === "schema") resolve(frame.schema);
      } catch (error) {
        reject(error);
      }
    };
  });
}

/** As much of a room's game as a client needs, without its source. */
export async function discoverGame(url: string, token: string | undefined): Promise<Game> {
  const socket = new WebSocket(url.replace(/^http/, "ws"), offerProtocols({ token, guestKey: crypto.randomUUID() }));
  const schema = await askSchema(socket, url).finally(() => socket.close());
  return trusted({ name: schema.name, $: { schema, materials: defineMaterials({}), settings: [], joinArgs: [] } });
}
