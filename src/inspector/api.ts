import { isValues } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";

type Query = Record<string, string | number | undefined>;

const TIMEOUT_MS = 10_000;
const DOWNLOAD_TIMEOUT_MS = 120_000;
/** `fetch` throws at most of these, and the rest are no part of a key. */
const STRAY = /[^\x20-\x7e\xa0-\xff]/u;

/** The admin API under one path. The key goes in a header, never in a URL. */
export class Api {
  readonly path: string;
  private readonly key: string;
  private readonly onKeyRefused: () => void;
  private sent = 0;

  /** The page's own path is the base, wherever the app is mounted. */
  constructor(key: string, onKeyRefused = () => {}, path = `${location.pathname.replace(/\/$/, "")}/rooms`) {
    this.key = key;
    this.onKeyRefused = onKeyRefused;
    this.path = path;
  }

  /** The requests made so far, since they are billed. */
  get requests(): number {
    return this.sent;
  }

  room(name: string): Api {
    return new Api(this.key, this.onKeyRefused, `${this.path}/${encodeURIComponent(name)}`);
  }

  /**
   * A body makes it a POST. It ends within `TIMEOUT_MS`, and throws only a `RoomError` whose message is fit to show:
   * the server's own, or one with the code `no_answer` when it is not known what the server did.
   */
  async request<T>(route: string, body?: object, signal?: AbortSignal): Promise<T> {
    const { status, bytes } = await this.exchange(route, body, signal, TIMEOUT_MS);
    const answer = parse(bytes);
    if (answer && status < 300) return answer;
    throw this.refusal(status, answer?.error);
  }

  /** As `request`, for a file that the room may take a while to make. */
  async download(route: string, signal: AbortSignal): Promise<Uint8Array> {
    const { status, bytes } = await this.exchange(route, undefined, signal, DOWNLOAD_TIMEOUT_MS);
    if (status < 300) return bytes;
    throw this.refusal(status, parse(bytes)?.error);
  }

  private refusal(status: number, error: unknown): RoomError {
    const { code, message } = isValues(error) ? error : {};
    if (typeof code !== "string" || typeof message !== "string") return strangeAnswer(status);
    if (code === "unauthorized" && status === 401) this.onKeyRefused();
    return new RoomError(code, message);
  }

  private async exchange(route: string, body: object | undefined, signal: AbortSignal | undefined, timeoutMs: number) {
    checkKey(this.key);
    const timeout = AbortSignal.timeout(timeoutMs);
    this.sent++;
    try {
      const response = await fetch(this.path + route, {
        method: body ? "POST" : "GET",
        headers: { Authorization: `Bearer ${this.key}` },
        body: body && JSON.stringify(body),
        cache: "no-store",
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      });
      return { status: response.status, bytes: new Uint8Array(await response.arrayBuffer()) };
    } catch {
      if (timeout.aborted) throw new RoomError("no_answer", `The server did not answer in ${timeoutMs / 1000} s.`);
      throw new RoomError("no_answer", navigator.onLine ? "The server cannot be reached." : "You are offline.");
    }
  }
}

function checkKey(key: string): void {
  const place = key.search(STRAY);
  if (place < 0) return;
  const advice = "It may be invisible. Copy the key again.";
  throw new RoomError("bad_key", `Character ${place + 1} cannot be part of a key. ${advice}`);
}

function parse(bytes: Uint8Array) {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

/** The answer came from something in front of the Worker, such as a proxy or a login page. */
function strangeAnswer(status: number): RoomError {
  if (status >= 500) return new RoomError("no_answer", `The server is not available (HTTP ${status}).`);
  return new RoomError("no_answer", `Something other than the admin API answered (HTTP ${status}). Reload the page.`);
}

/** What a request threw. Anything but a `RoomError` is a fault of this page, and is for the console. */
export function failureOf(thrown: unknown): RoomError {
  if (thrown instanceof RoomError) return thrown;
  reportError(thrown);
  return new RoomError("internal", "The inspector failed. Reload the page.");
}

export function withQuery(route: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return `${route}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}
