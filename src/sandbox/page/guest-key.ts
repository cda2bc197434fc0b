// Gold belongs to a guest, and by default a guest ends with the tab. So this browser keeps one key, which the first tab
// in a room uses. A second tab there is still another guest, so that one person can try the game against themselves.
const ITEM = "edgeroom-sandbox-guest";
/** After a reload, the page before may hold the lock for a moment longer. */
const RETRY_MS = 300;

/** Whether this page got the room's lock, which it then holds until it is closed. */
function claimRoom(): Promise<boolean> {
  const name = `${ITEM}:${location.pathname.replace(/\/$/, "")}`;
  return new Promise((resolve, reject) => {
    const hold = (lock: Lock | null) => {
      resolve(lock !== null);
      return lock && new Promise(() => {});
    };
    navigator.locks.request(name, { ifAvailable: true }, hold).catch(reject);
  });
}

/** Undefined if this tab has to be a guest of its own. */
export async function lastingGuestKey(): Promise<string | undefined> {
  try {
    const claimed = (await claimRoom()) || (await new Promise((wake) => setTimeout(wake, RETRY_MS)).then(claimRoom));
    if (!claimed) return undefined;
    const key = localStorage.getItem(ITEM) ?? crypto.randomUUID();
    localStorage.setItem(ITEM, key);
    return key;
  } catch {
    // There are no locks over plain HTTP, and the browser's settings may forbid storage.
    return undefined;
  }
}
