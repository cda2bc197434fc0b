// All of the web platform that a page's code may use. TypeScript's own "dom" library has whatever the newest browsers
// have, so it is left out. Add a name here only if Safari 15.4, Chrome 99 and Firefox 98 all have it (CL1).

declare class EventTarget {
  addEventListener(type: string, listener: () => void, options?: { once: boolean }): void;
  removeEventListener(type: string, listener: () => void): void;
}
declare var addEventListener: EventTarget["addEventListener"];
declare var removeEventListener: EventTarget["removeEventListener"];

interface AbortSignal extends EventTarget {
  readonly aborted: boolean;
  readonly reason: unknown;
}
declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}

declare class URL {
  constructor(url: string | URL, base?: string);
  readonly href: string;
  readonly origin: string;
  readonly protocol: string;
  readonly searchParams: URLSearchParams;
  pathname: string;
  hash: string;
}
declare class URLSearchParams {
  constructor(values: Record<string, string>);
  set(name: string, value: string): void;
  delete(name: string): void;
}

interface RequestInit {
  method?: string;
  body?: string;
  credentials?: "include";
  signal?: AbortSignal;
}
declare function fetch(url: string, init: RequestInit): Promise<{ status: number; json(): Promise<unknown> }>;

interface WebSocketEvents {
  open: unknown;
  error: unknown;
  message: { data: string | ArrayBuffer };
  close: { code: number; reason: string };
}
declare class WebSocket {
  constructor(url: string, protocols: string[]);
  readonly OPEN: number;
  readonly readyState: number;
  readonly protocol: string;
  binaryType: string;
  addEventListener<K extends keyof WebSocketEvents>(type: K, listener: (event: WebSocketEvents[K]) => void): void;
  send(data: string | Uint8Array): void;
  close(code: number): void;
}

declare class TextEncoder {
  encode(text: string): Uint8Array;
  encodeInto(text: string, bytes: Uint8Array): { written: number };
}
declare class TextDecoder {
  constructor(encoding?: string, options?: { fatal?: boolean; ignoreBOM?: boolean });
  decode(bytes: Uint8Array): string;
}
declare function atob(encoded: string): string;
declare function btoa(binary: string): string;

declare function setTimeout(run: (nothing: unknown) => void, delayMs: number): number;
declare function clearTimeout(timer: number): void;
declare function setInterval(run: () => void, delayMs: number): number;
declare function clearInterval(timer: number): void;
declare function queueMicrotask(run: () => void): void;

interface Storage {
  getItem(name: string): string | null;
  setItem(name: string, value: string): void;
  removeItem(name: string): void;
}
declare var sessionStorage: Storage;
declare var localStorage: Storage;

declare var console: { error(...values: unknown[]): void };
declare var crypto: { getRandomValues(bytes: Uint8Array): Uint8Array };
declare var document: EventTarget & { readonly hidden: boolean };
declare var location: { readonly href: string };
declare var performance: { now(): number };
declare var navigator: {
  /** Only in a secure context. */
  readonly locks: {
    request(name: string, options: { ifAvailable: boolean }, hold: (lock: unknown) => unknown): Promise<unknown>;
  };
};
