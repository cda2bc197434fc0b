import { setTimeout as sleep } from "node:timers/promises";
import { isValues, trusted } from "../base/data.ts";
import { messageOf, RoomError } from "../base/errors.ts";
import { roomNameFromSegment } from "../base/room-name.ts";
import { readSecret } from "./secrets.ts";
import { type Report, table } from "./terminal.ts";

export type Cell = [number, number, number];

/** Inclusive cells. */
export interface CellRange {
  min: Cell;
  max: Cell;
}

interface Status {
  bounds: CellRange | null;
  [field: string]: unknown;
}

const ANSWER_MS = 60_000;
const RETRY_DELAYS_MS = [250, 500, 1000, 2000, 4000];
const PASSING = ["busy", "overloaded", "rate_limited"];

/** A room's URL as `join` takes it. What comes before `/rooms/` is where the app is mounted. */
export function parseRoomUrl(text: string): { base: string; name: string } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const path = url?.pathname.match(/^(.*)\/rooms\/([^/]+)\/?$/);
  if (!url || !path || !/^(http|ws)s?:$/.test(url.protocol)) {
    throw new RoomError("invalid_value", "A room's URL looks like http://localhost:8787/rooms/lobby.");
  }
  return { base: url.origin.replace(/^ws/, "http") + path[1], name: roomNameFromSegment(path[2]) };
}

/** One room's routes in the admin API. */
export class AdminRoom {
  readonly name: string;
  private readonly base: string;
  private readonly key: string;

  constructor(url: string) {
    ({ base: this.base, name: this.name } = parseRoomUrl(url));
    this.key = readSecret("EDGEROOM_ADMIN_KEY");
    // Left to fetch, the error would quote the key.
    if (/[^ -~]/.test(this.key)) throw new RoomError("invalid_value", "EDGEROOM_ADMIN_KEY must be printable ASCII.");
  }

  /** One request with no deadline, for a body that streams. A refusal is thrown with the Worker's own code. */
  async stream(route: string, init: RequestInit & { duplex?: "half" } = {}): Promise<Response> {
    const url = `${this.base}/admin/rooms/${encodeURIComponent(this.name)}${route}`;
    const headers = { Authorization: `Bearer ${this.key}` };
    const response = await fetch(url, { ...init, headers, redirect: "error" }).catch((error) => {
      throw this.unreachable(error);
    });
    if (response.ok) return response;
    const answer: unknown = await response.json().catch(() => undefined);
    const error = isValues(answer) && isValues(answer.error) ? answer.error : undefined;
    throw error ? new RoomError(String(error.code), String(error.message)) : this.notEdgeroom(response);
  }

  /** A request that is safe to repeat, and is repeated while the room says that it is busy. */
  async request(route: string, init: RequestInit = {}): Promise<Response> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.stream(route, { ...init, signal: AbortSignal.timeout(ANSWER_MS) });
      } catch (error) {
        if (!(error instanceof RoomError && PASSING.includes(error.code) && RETRY_DELAYS_MS[attempt])) throw error;
        await sleep(RETRY_DELAYS_MS[attempt]);
      }
    }
  }

  /** An answer's JSON, once it has shown one field that the route is known to give. */
  async json<T>(response: Response, field: keyof T & string): Promise<T> {
    const answer: unknown = await response.json().catch(() => undefined);
    if (isValues(answer) && field in answer) return trusted(answer);
    throw this.notEdgeroom(response);
  }

  async status(): Promise<Status> {
    return this.json<Status>(await this.request(""), "epoch");
  }

  async bounds(): Promise<CellRange> {
    const { bounds } = await this.status();
    if (!bounds) throw new RoomError("no_world", "The room has no world: give its rules one.");
    return bounds;
  }

  /** Makes the room unless it exists, and says whether it did. */
  async create(): Promise<boolean> {
    const response = await this.request("/create", { method: "POST" });
    return (await this.json<{ created: boolean }>(response, "created")).created;
  }

  unreachable(error: unknown): RoomError {
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    return new RoomError("unreachable", `The request to ${this.base} failed (${reason}). Is the Worker running there?`);
  }

  private notEdgeroom({ status }: Response): RoomError {
    return new RoomError("bad_answer", `${this.base} answered ${status}, and not as Edgeroom's admin API does.`);
  }
}

export function showBox({ min, max }: CellRange): string {
  return `${min} to ${max}`;
}

export async function status(url: string): Promise<Report> {
  const data = await new AdminRoom(url).status();
  const shown = { ...data, bounds: data.bounds ? showBox(data.bounds) : "no world" };
  const text = (value: unknown) => (typeof value === "object" ? JSON.stringify(value) : value);
  return { data, lines: table(Object.entries(shown).map(([field, value]) => [field, text(value)])) };
}
