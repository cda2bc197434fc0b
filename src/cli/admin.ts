import { setTimeout as sleep } from "node:timers/promises";
import { isValues, trusted } from "../base/data.ts";
import { RoomError } from "../base/errors.ts";
import type { MailStatus } from "../protocol/inspection.ts";
import type { Box } from "../voxel/types.ts";
import { notEdgeroom, requestFailed, withWayOut } from "./advice.ts";
import { parseRoomUrl } from "./room-url.ts";
import { readSecret, type Secret } from "./secrets.ts";

interface Status {
  bounds: Box | null;
  chunks: number;
  /** A Worker of the first release has none. */
  mail?: MailStatus;
  [field: string]: unknown;
}

const ANSWER_MS = 60_000;
const RETRY_DELAYS_MS = [250, 500, 1000, 2000, 4000];
/** The refusals that pass by themselves. After `restarted`, the request may or may not have taken effect. */
const PASSING = ["busy", "overloaded", "rate_limited", "restarted"];

/** One room's routes in the admin API. */
export class AdminRoom {
  readonly name: string;
  readonly base: string;
  private readonly key: Secret;

  /** `environment` is wrangler's, whose files hold the key. */
  constructor(url: string, environment: string | undefined) {
    ({ base: this.base, name: this.name } = parseRoomUrl(url));
    this.key = readSecret("EDGEROOM_ADMIN_KEY", environment);
    // Left to fetch, the error would quote the key.
    if (/[^ -~]/.test(this.key.value)) {
      throw new RoomError("invalid_value", "EDGEROOM_ADMIN_KEY must be printable ASCII.");
    }
  }

  /** One request, with no deadline and no second attempt. A refusal is thrown with the Worker's own code. */
  async sendOnce(route: string, init: RequestInit & { duplex?: "half" } = {}): Promise<Response> {
    const url = `${this.base}/admin/rooms/${encodeURIComponent(this.name)}${route}`;
    const headers = { Authorization: `Bearer ${this.key.value}` };
    // To hand over a redirect, fetch keeps a copy of the body, which for a streamed one would fill the memory.
    const redirect = init.duplex ? "error" : "manual";
    const response = await fetch(url, { ...init, headers, redirect }).catch((error) => {
      throw requestFailed(this.base, error);
    });
    if (response.ok) return response;
    const answer: unknown = await response.json().catch(() => undefined);
    if (!isValues(answer) || !isValues(answer.error)) throw notEdgeroom(this.base, response);
    const error = new RoomError(String(answer.error.code), String(answer.error.message));
    if (error.code !== "unauthorized") throw error;
    throw new RoomError(error.code, `The Worker's admin key is not the EDGEROOM_ADMIN_KEY in ${this.key.source}.`);
  }

  /** A request that does the same whether it arrives once or twice, so it is repeated while a refusal may pass. */
  request(route: string, init: RequestInit = {}): Promise<Response> {
    return retrying(() => this.sendOnce(route, { ...init, signal: AbortSignal.timeout(ANSWER_MS) }));
  }

  /** The same with no deadline, for an answer that streams. */
  download(route: string): Promise<Response> {
    return retrying(() => this.sendOnce(route));
  }

  /** An answer's JSON. One that lacks `field` is from some other server, and is refused. */
  async json<T>(response: Response, field: keyof T & string): Promise<T> {
    const answer: unknown = await response.json().catch(() => undefined);
    if (isValues(answer) && field in answer) return trusted(answer);
    throw notEdgeroom(this.base, response);
  }

  /** A `request` whose answer is `json`. */
  async requestJson<T>(route: string, field: keyof T & string, init?: RequestInit): Promise<T> {
    return this.json<T>(await this.request(route, init), field);
  }

  status(): Promise<Status> {
    return this.requestJson<Status>("", "epoch");
  }

  async bounds(): Promise<Box> {
    const { bounds } = await this.status();
    if (!bounds) throw new RoomError("no_world", "The room has no world: give its rules one.");
    return bounds;
  }

  /** Makes the room unless it exists, and says whether it did. */
  async create(): Promise<boolean> {
    return (await this.requestJson<{ created: boolean }>("/create", "created", { method: "POST" })).created;
  }
}

async function retrying(send: () => Promise<Response>): Promise<Response> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof RoomError)) throw error;
      if (!PASSING.includes(error.code) || attempt === RETRY_DELAYS_MS.length) throw withWayOut(error);
      await sleep(RETRY_DELAYS_MS[attempt]);
    }
  }
}
