// The network panel's added latency. The client looks up `WebSocket` at each connect, so replacing it is enough.

export const latency = { roundTripMs: 0 };

/** One direction of a socket. Steps run in order, even when the latency is lowered between two of them. */
function createDelayLine(): (step: () => void) => void {
  const waiting: { dueAt: number; step: () => void }[] = [];
  const release = () => {
    while (waiting.length > 0 && waiting[0].dueAt <= performance.now()) waiting.shift()?.step();
    if (waiting.length > 0) setTimeout(release, waiting[0].dueAt - performance.now());
  };
  return (step) => {
    if (waiting.push({ dueAt: performance.now() + latency.roundTripMs / 2, step }) === 1) release();
  };
}

export class DelayedSocket extends WebSocket {
  readonly #outgoing = createDelayLine();

  constructor(url: string | URL, protocols?: string | string[]) {
    super(url, protocols);
    const incoming = createDelayLine();
    // These listeners are the first, so they can hold the browser's own event back and send a copy later.
    const holdBack = (event: Event, copy: Event) => {
      if (!event.isTrusted) return;
      event.stopImmediatePropagation();
      incoming(() => this.dispatchEvent(copy));
    };
    this.addEventListener("message", (event) => holdBack(event, new MessageEvent("message", { data: event.data })));
    this.addEventListener("close", (event) => holdBack(event, new CloseEvent("close", event)));
  }

  override send(data: Parameters<WebSocket["send"]>[0]): void {
    // The sender may reuse its buffer as soon as this returns.
    const copy = ArrayBuffer.isView(data)
      ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice()
      : data;
    this.#outgoing(() => this.readyState === WebSocket.OPEN && super.send(copy));
  }

  override close(code?: number, reason?: string): void {
    this.#outgoing(() => super.close(code, reason));
  }
}
