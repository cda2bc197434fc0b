// The player's chat lines, from when they are typed until the room has said them. One that does not get there stays, with
// the reason, until the player sends it again or discards it. The tab stores them, because joining again reloads the page.

import { RoomError } from "edgeroom";
import { wordsFor } from "../error-words.ts";
import type { JoinedRoom } from "./connection.ts";
import { recall, remember } from "./remembered.ts";

const MAX_LINES = 20;
/** An answer that comes sooner than this needs no word. */
const PATIENCE_MS = 1000;
const KEY = `edgeroom-sandbox-unsent:${location.pathname}`;

const NOTES = {
  waiting: "Not sent yet. Waiting for the connection.",
  sending: "Not confirmed yet. Waiting for the room…",
  neverSent: "Not sent. You were offline.",
  unanswered: "Perhaps not sent. The connection ended first.",
};
const REFUSALS: Record<string, string> = {
  outcome_unknown: NOTES.unanswered,
  travelled: "Not sent. You were going through the portal.",
};

export interface UnsentLine {
  readonly text: string;
  state: "waiting" | "sending" | "failed";
  /** What to tell the player. Empty while there is nothing to tell. */
  note: string;
}

function noteOf(error: unknown): string {
  if (!(error instanceof RoomError)) throw error;
  return wordsFor(error, REFUSALS) ?? `Not sent. ${error.message}`;
}

/** Why a line has failed, should the seat or the page end now. */
function lastWordOn({ state, note }: UnsentLine): string {
  return { waiting: NOTES.neverSent, sending: NOTES.unanswered, failed: note }[state];
}

/** A row for each line, with a tab between its note and its text. Neither can hold a tab or a line break. */
function storeLines(lines: UnsentLine[]): void {
  remember("sessionStorage", KEY, lines.map((line) => `${lastWordOn(line)}\t${line.text}`).join("\n"));
}

function storedLines(): UnsentLine[] {
  const rows = (recall("sessionStorage", KEY) ?? "").matchAll(/^(.+)\t(.+)$/gm);
  return Array.from(rows, ([, note, text]) => ({ text, state: "failed", note }));
}

export class UnsentLines {
  onChange = () => {};
  onFailure = (_text: string) => {};
  readonly #room: JoinedRoom;
  readonly #lines = new Set(storedLines());

  constructor(room: JoinedRoom) {
    this.#room = room;
    room.on("status", (status) => {
      for (const line of this.all.filter(({ state }) => state === "waiting")) {
        if (status === "connected") void this.#deliver(line);
        else if (status === "closed") this.#fail(line, NOTES.neverSent);
      }
    });
  }

  /** Oldest first. */
  get all(): UnsentLine[] {
    return [...this.#lines];
  }

  failed(text: string): UnsentLine | undefined {
    return this.all.find((line) => line.state === "failed" && line.text === text);
  }

  /** Takes a line, in place of a failed one with the same text. False if there is no room for it. */
  send(text: string): boolean {
    const earlier = this.failed(text);
    if (earlier) this.#lines.delete(earlier);
    if (this.#lines.size >= MAX_LINES) return false;
    const line: UnsentLine = { text, state: "waiting", note: NOTES.waiting };
    this.#lines.add(line);
    // The client would hold the call too, but could not say afterwards that it had never left.
    if (this.#room.status === "connected") void this.#deliver(line);
    else this.#changed();
    return true;
  }

  discard(line: UnsentLine): void {
    this.#lines.delete(line);
    this.#changed();
  }

  async #deliver(line: UnsentLine): Promise<void> {
    this.#mark(line, "sending", "");
    const impatience = setTimeout(() => this.#mark(line, "sending", NOTES.sending), PATIENCE_MS);
    try {
      await this.#room.call("say", { text: line.text });
      this.discard(line);
    } catch (error) {
      this.#fail(line, noteOf(error));
    } finally {
      clearTimeout(impatience);
    }
  }

  #fail(line: UnsentLine, note: string): void {
    this.#mark(line, "failed", note);
    this.onFailure(line.text);
  }

  #mark(line: UnsentLine, state: UnsentLine["state"], note: string): void {
    line.state = state;
    line.note = note;
    this.#changed();
  }

  #changed(): void {
    storeLines(this.all);
    this.onChange();
  }
}
