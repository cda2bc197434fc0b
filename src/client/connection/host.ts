import { RoomError } from "../../base/errors.ts";
import { listen, watchWakes } from "./wakes.ts";

/** One socket, as the client needs it. */
export interface Link {
  send(data: Uint8Array | string): void;
  close(): void;
}

export interface LinkEvents {
  /** `protocol` is the subprotocol that the room chose. */
  open(protocol: string): void;
  message(data: Uint8Array | string): void;
  /** Comes exactly once, also when the socket never opened. */
  close(code: number, reason: string): void;
}

/** All that a client has of the world outside: a browser or Node in use, a simulation in `testRoom`. */
export interface Host {
  /** The same for all hosts that reach the same room. Without it, the host stands for itself. */
  readonly address?: unknown;
  /** Of the room that it reaches. */
  readonly roomName?: string;
  /** Milliseconds on a clock that never goes back. */
  now(): number;
  random(): number;
  /** Returns the function that cancels it. */
  setTimer(run: () => void, delayMs: number): () => void;
  /** `room` is another room of the same server. */
  connect(protocols: string[], events: LinkEvents, room?: string): Link;
  /** Calls back whenever the player stops looking. Returns the function that ends that. */
  onHidden?(callback: () => void): () => void;
  /** The same, whenever a socket may have died unseen. `clockSlipped` says that `now` has not kept time (CL2). */
  onWake?(callback: (clockSlipped: boolean) => void): () => void;
}

/** Undefined unless it is a URL of HTTP or of a WebSocket. In a page it may be relative. */
export function serverUrl(url: string | URL): URL | undefined {
  try {
    const parsed = new URL(url, globalThis.location?.href);
    return /^(http|ws)s?:$/.test(parsed.protocol) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

export function socketUrl(url: string | URL): string {
  const parsed = serverUrl(url);
  if (!parsed) {
    throw new RoomError("invalid_value", "A room's URL must start with http://, https://, ws:// or wss://.");
  }
  parsed.hash = "";
  return parsed.href.replace(/^http/, "ws");
}

export function realHost(url: string): Host {
  if (typeof WebSocket === "undefined")
    throw new RoomError("unsupported", "There is no WebSocket here. Use Node 22 or later.");
  return {
    address: url.replace(/\/?(\?.*)?$/, ""),
    roomName: roomNameIn(url),
    now: () => performance.now(),
    random: Math.random,
    setTimer(run, delayMs) {
      const timer = setTimeout(run, delayMs);
      return () => clearTimeout(timer);
    },
    connect: (protocols, events, room) => connect(room === undefined ? url : urlOfRoom(url, room), protocols, events),
    onHidden: (callback) => listen(globalThis.document, "visibilitychange", () => document.hidden && callback()),
    onWake: watchWakes,
  };
}

const LAST_SEGMENT = /([^/]*)\/?$/;

function roomNameIn(url: string): string {
  const [, segment] = LAST_SEGMENT.exec(new URL(url).pathname) ?? [];
  try {
    return decodeURIComponent(segment).normalize();
  } catch {
    // The server refuses it, and says why.
    return segment;
  }
}

function urlOfRoom(first: string, room: string): string {
  const url = new URL(first);
  url.pathname = url.pathname.replace(LAST_SEGMENT, () => encodeURIComponent(room));
  url.searchParams.delete("matched");
  return url.href;
}

function connect(url: string, protocols: string[], events: LinkEvents): Link {
  const socket = new WebSocket(url, protocols);
  let closed = false;
  const close = (code: number, reason: string) => {
    if (!closed) events.close(code, reason);
    closed = true;
  };
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => events.open(socket.protocol));
  socket.addEventListener("message", ({ data }) =>
    events.message(typeof data === "string" ? data : new Uint8Array(data)),
  );
  socket.addEventListener("close", ({ code, reason }) => close(code, reason));
  // Node 22 reports a connection that fails with an error and no close.
  socket.addEventListener("error", () => close(1006, ""));
  return {
    send(data) {
      if (socket.readyState === socket.OPEN) socket.send(typeof data === "string" ? data : new Uint8Array(data));
    },
    close: () => socket.close(1000),
  };
}
