// Clients that misbehave in ways that the real one cannot, and a link that can be stalled or cut under them.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeClose } from "../../../src/protocol/close.ts";
import { offerProtocols, PING } from "../../../src/protocol/handshake.ts";
import { decodeFrame } from "../../../src/protocol/wire-1/frames.ts";
import { encodeMessage } from "../../../src/protocol/wire-1/messages.ts";
import { wholeFrames } from "../../../src/testing/whole-frames.ts";
import { until } from "../harness.js";

/** It acknowledges each frame unless told not to, sends no heartbeat by itself, and never reconnects. */
export class BareClient {
  acknowledges = true;
  #wholeFrame = wholeFrames();
  bytesIn = 0;
  pongs = 0;
  frame;
  playerId;

  static async open(url) {
    const socket = new WebSocket(url.replace("http", "ws"), offerProtocols({ guestKey: crypto.randomUUID() }));
    const client = new BareClient(socket);
    await once(socket, "open");
    return client;
  }

  constructor(socket) {
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => this.#hear(data));
    this.closed = once(socket, "close").then(([{ code, reason, wasClean }]) => ({
      code,
      wasClean,
      error: decodeClose(code, reason),
    }));
  }

  #hear(data) {
    if (typeof data === "string") {
      this.pongs++;
      return;
    }
    this.bytesIn += data.byteLength;
    const frame = this.#wholeFrame(new Uint8Array(data));
    if (!frame) return;
    this.frame = decodeFrame(frame);
    this.playerId ??= this.frame.notes.welcome.playerId;
    if (this.acknowledges) this.update();
  }

  async hello(name) {
    this.socket.send(encodeMessage({ kind: "hello", name, predicts: false, clockMs: 0 }));
    await until(() => this.frame);
    return this;
  }

  update(fields) {
    const { epoch, number: frame } = this.frame;
    const nothing = { answered: 0, event: 0, clockMs: 0, viewTick: 0, inputs: [], presses: [], commands: [] };
    this.socket.send(encodeMessage({ kind: "update", epoch, frame, ...nothing, ...fields }));
  }

  async heartbeat() {
    const { pongs } = this;
    this.socket.send(PING);
    await until(() => this.pongs > pongs || this.socket.readyState !== WebSocket.OPEN);
  }
}

/** Passes on a stream's bytes no faster than this. */
async function* throttled(bytesPerSecond, source) {
  for await (const chunk of source) {
    for (let at = 0; at < chunk.length; at += 2000) {
      const packet = chunk.subarray(at, at + 2000);
      await sleep((1000 * packet.length) / bytesPerSecond);
      yield packet;
    }
  }
}

/** A TCP relay to workerd for one connection. While it is stalled, workerd's bytes are really left unread. */
export async function relayTo(url, bytesPerSecond) {
  let near;
  let far;
  const relay = createServer((socket) => {
    relay.close();
    near = socket.on("error", () => far.destroy());
    far = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => near.destroy());
    near.pipe(far);
    if (bytesPerSecond) pipeline(throttled(bytesPerSecond, far), near).catch(() => far.destroy());
    else far.pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${relay.address().port}`,
    stall: () => far.unpipe(near),
    restore: () => far.pipe(near),
    cut() {
      far.resetAndDestroy();
      near.destroy();
    },
  };
}
