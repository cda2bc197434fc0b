// A tab keeps its guest key in sessionStorage, so that a reload is the same guest. But `window.open` and "duplicate
// tab" copy that storage. So a page claims its key for as long as it is shown, and one that finds its key claimed is
// a copy, and makes another (CL3).
import { deferred } from "../../base/deferred.ts";

const KEY_ITEM = "edgeroom.guestKey";
/** After a reload, the browser may take a moment to release the lock of the page before. */
const RELEASE_MS = 300;

/** Gives up a claim. */
type Release = () => void;

let tabKey: Promise<string> | undefined;

/** A key for one new guest. */
export function guestKeyFor(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The tab's key in a browser. Anywhere else each call gives a new one. */
export function defaultGuestKey(): string | Promise<string> {
  if (!globalThis.document) return guestKeyFor();
  tabKey = Promise.resolve(tabKey).then(async (claimed) => {
    try {
      // A page that clears its storage, as to log out, becomes a new guest.
      return claimed && sessionStorage.getItem(KEY_ITEM) ? claimed : await claimTabKey();
    } catch {
      // A sandboxed frame has no storage, and is one guest until it is reloaded.
      return claimed ?? guestKeyFor();
    }
  });
  return tabKey;
}

async function claimTabKey(): Promise<string> {
  for (let key = sessionStorage.getItem(KEY_ITEM) ?? guestKeyFor(); ; key = guestKeyFor()) {
    // The name can be read from other tabs, so it has too little of the secret to matter.
    const name = `edgeroom.guest.${key.slice(0, 8)}`;
    const release = await claimByLock(name).catch(() => claimByMark(name));
    if (!release) continue;
    sessionStorage.setItem(KEY_ITEM, key);
    const onHide = () => {
      release();
      tabKey = undefined;
      // The back button can show this very page again, with its rooms still joined.
      addEventListener("pageshow", defaultGuestKey, { once: true });
    };
    addEventListener("pagehide", onHide, { once: true });
    return key;
  }
}

/** A lock ends with its page, even in a crash. This rejects where there are no locks, as over plain http. */
async function claimByLock(name: string): Promise<Release | undefined> {
  const release = await tryLock(name);
  if (release) return release;
  await new Promise((resolve) => setTimeout(resolve, RELEASE_MS));
  return tryLock(name);
}

function tryLock(name: string): Promise<Release | undefined> {
  return new Promise((resolve, reject) => {
    const held = deferred();
    const hold = (lock: unknown) => {
      resolve(lock ? held.resolve : undefined);
      return lock ? held.promise : undefined;
    };
    navigator.locks.request(name, { ifAvailable: true }, hold).catch(reject);
  });
}

/** Unlike a question to other tabs, a mark needs no answer from one that is frozen. But a crash leaves it behind. */
function claimByMark(name: string): Release | undefined {
  try {
    if (localStorage.getItem(name)) return undefined;
    localStorage.setItem(name, "claimed");
    return () => localStorage.removeItem(name);
  } catch {
    // With full storage a copy cannot be told from a reload, and a reload is the likelier.
    return () => {};
  }
}
