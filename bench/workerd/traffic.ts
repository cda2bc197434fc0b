// Clients' sockets on the `ws` package, which costs less CPU than Node's own WebSocket, with a count of what they send.
import { WebSocket } from "ws";
import { type Host, type Link, type LinkEvents, realHost, socketUrl } from "../../src/client/connection/host.ts";
import { decodeWire2Message } from "../../src/protocol/wire-2/messages.ts";

export interface Sent {
  /** Each of these carries an acknowledgement too. */
  inputs: number;
  /** Messages that say nothing else. */
  acknowledgements: number;
  heartbeats: number;
}

/** All that the clients of one room send it. */
export class Traffic {
  readonly host: Host;
  private readonly sent: Sent = { inputs: 0, acknowledgements: 0, heartbeats: 0 };

  constructor(roomUrl: string) {
    const url = socketUrl(roomUrl);
    this.host = { ...realHost(url), connect: (protocols, events) => this.connect(url, protocols, events) };
  }

  /** Returns a function that gives the messages per second from now until it is called. */
  meter(): () => Sent {
    const [before, startMs] = [{ ...this.sent }, performance.now()];
    const rate = (kind: keyof Sent) => (1000 * (this.sent[kind] - before[kind])) / (performance.now() - startMs);
    return () => ({
      inputs: rate("inputs"),
      acknowledgements: rate("acknowledgements"),
      heartbeats: rate("heartbeats"),
    });
  }

  private connect(url: string, protocols: string[], events: LinkEvents): Link {
    const socket = new WebSocket(url, protocols, { perMessageDeflate: false });
    socket.on("open", () => events.open(socket.protocol));
    socket.on("message", (data: Buffer, isBinary) =>
      events.message(isBinary ? new Uint8Array(data.buffer, data.byteOffset, data.length) : data.toString()),
    );
    // A close follows each error.
    socket.on("error", () => {});
    socket.on("close", (code, reason) => events.close(code, reason.toString()));
    const send = (data: Uint8Array | string) => {
      if (socket.readyState !== WebSocket.OPEN) return;
      this.count(data);
      socket.send(data.slice());
    };
    return { send, close: () => socket.close(1000) };
  }

  private count(data: Uint8Array | string): void {
    const message = typeof data === "string" ? undefined : decodeWire2Message(data);
    if (!message) this.sent.heartbeats++;
    else if (message.kind === "update" && message.inputs.length > 0) this.sent.inputs++;
    else if (message.kind === "update" || message.kind === "receipt") this.sent.acknowledgements++;
  }
}

/** Joins the clients numbered from `from` up to `to`, a few at a time, as players come. */
export async function joinInTurn(from: number, to: number, join: (client: number) => Promise<void>): Promise<void> {
  const atOnce = 50;
  for (let first = from; first < to; first += atOnce) {
    await Promise.all(Array.from({ length: Math.min(atOnce, to - first) }, (_, i) => join(first + i)));
  }
}
