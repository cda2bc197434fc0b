import { useEffect, useState } from "preact/hooks";
import { messageOf, RoomError } from "../base/errors.ts";

type Query = Record<string, string | number | undefined>;

/** The admin API under one path. The key goes in a header, never in a URL. */
export class Api {
  readonly path: string;
  private readonly key: string;

  /** The page's own path is the base, wherever the app is mounted. */
  constructor(key: string, path = `${location.pathname.replace(/\/$/, "")}/rooms`) {
    this.key = key;
    this.path = path;
  }

  room(name: string): Api {
    return new Api(this.key, `${this.path}/${encodeURIComponent(name)}`);
  }

  /** A body makes it a POST. */
  async request<T>(route: string, body?: object): Promise<T> {
    const response = await fetch(this.path + route, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${this.key}` },
      body: body && JSON.stringify(body),
      cache: "no-store",
    });
    const answer = await response.json();
    if (!response.ok) throw new RoomError(answer.error.code, answer.error.message);
    return answer;
  }
}

export function withQuery(route: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return `${route}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export interface Polled<T> {
  value?: T;
  error?: string;
}

/** Asks again and again, one request at a time. A hidden tab asks nothing, so a forgotten one keeps no room awake. */
export function usePoll<T>(api: Api, route: string, everyMs: number): Polled<T> {
  const [polled, setPolled] = useState<Polled<T>>({});
  useEffect(() => {
    let stopped = false;
    let timer = 0;
    const poll = async () => {
      try {
        const value = document.hidden ? undefined : await api.request<T>(route);
        if (!stopped && value) setPolled({ value });
      } catch (error) {
        if (!stopped) setPolled({ error: messageOf(error) });
      }
      if (!stopped) timer = window.setTimeout(poll, everyMs);
    };
    void poll();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [api.path, route, everyMs]);
  return polled;
}
