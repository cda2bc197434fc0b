import { chunkAt } from "./keys.ts";
import type { Search } from "./path.ts";
import { checkRange } from "./profile.ts";
import type { Path, PathSearch } from "./types.ts";

/** What a search needs of the pin that it reads. */
export interface SearchPin {
  readonly live: { readonly version: number };
  readonly readers: { changedSince(count: number, matters: (key: number) => boolean): boolean };
  readonly moment: number;
  visited: Set<number> | undefined;
  onCancel: (() => void) | undefined;
  setScratch(bytes: number): void;
  release(): void;
}

/** A search that spans ticks. It holds its pin and its scratch memory until it ends, and then only what `stale` needs. */
export class SlicedSearch implements PathSearch {
  result: Path | undefined = undefined;
  private search: Search | undefined;
  private readonly pin: SearchPin;
  private readonly visited = new Set<number>();
  private changed = false;
  private checkedVersion = 0;

  constructor(pin: SearchPin, begin: () => Search) {
    this.pin = pin;
    pin.visited = this.visited;
    try {
      this.search = begin();
    } catch (error) {
      pin.release();
      throw error;
    }
    pin.onCancel = () => {
      this.changed = true;
      this.cancel();
    };
    pin.setScratch(this.search.byteLength);
  }

  get stale(): boolean {
    const { live, readers, moment } = this.pin;
    if (this.changed || this.checkedVersion === live.version) return this.changed;
    this.checkedVersion = live.version;
    this.changed = readers.changedSince(moment, (key) => this.visited.has(key) || !!this.search?.nears(chunkAt(key)));
    return this.changed;
  }

  advance(expansions: number): Path | undefined {
    checkRange(expansions, 0, Infinity, "expansions");
    const { search } = this;
    if (!search) return this.result;
    this.checkedVersion = 0;
    const result = search.advance(expansions);
    if (result) this.end(result);
    else this.pin.setScratch(search.byteLength);
    return this.result;
  }

  cancel(): void {
    if (this.search) this.end(this.search.end("partial"));
  }

  private end(result: Path): void {
    this.result = result;
    this.search = undefined;
    this.pin.release();
  }
}
