const CHECK_MS = 500;
/** A longer time between two checks means that the page did not run. A hidden tab's timers come a second apart. */
const PAUSE_MS = 2000;
/** Some browsers round both clocks to 100 ms. */
const SKEW_MS = 250;

/**
 * Calls back whenever a socket may have died unseen: at a change of network, a return to the tab, or the end of a
 * sleep (CL2). No event tells of a sleep, so the clocks are watched. On some systems `performance.now` stands still
 * meanwhile, and `clockSlipped` says that it has parted from the wall clock. Returns the function that ends this.
 */
export function watchWakes(callback: (clockSlipped: boolean) => void): () => void {
  let checkedAtMs = performance.now();
  let wallMs = Date.now();
  const check = (woken: boolean) => {
    const [ranMs, passedMs] = [performance.now() - checkedAtMs, Date.now() - wallMs];
    checkedAtMs += ranMs;
    wallMs += passedMs;
    const slipped = Math.abs(passedMs - ranMs) > SKEW_MS;
    if (woken || slipped || ranMs > PAUSE_MS) callback(slipped);
  };
  const timer = setInterval(() => check(false), CHECK_MS);
  const { document } = globalThis;
  // Only some browsers tell of a move from one network to another.
  const navigator: (object & { connection?: EventTarget }) | undefined = globalThis.navigator;
  const stops = [
    listen(globalThis, "online", () => check(true)),
    listen(navigator?.connection, "change", () => check(true)),
    listen(document, "visibilitychange", () => check(!document.hidden)),
  ];
  return () => {
    clearInterval(timer);
    for (const stop of stops) stop();
  };
}

/** Does nothing where there is no such target, as in Node. Returns the function that stops listening. */
export function listen(target: Partial<EventTarget> | undefined, type: string, listener: () => void): () => void {
  target?.addEventListener?.(type, listener);
  return () => target?.removeEventListener?.(type, listener);
}
