// The platform lets calls nest 16 deep, and counts an object's call as part of the newest request that the object has
// had. So two rooms that answer each other would nest for ever. An alarm begins at the top again.

/** What a request from a Worker or the directory is taken to be at. */
const OUTSIDE_DEPTH = 4;
/** The receiver's call to the directory, and the directory's own, go two deeper. */
const MOST_DEPTH = 6;
/** A tenth of what the platform allows one request. */
const MOST_CALLS = 1000;

/** How deep an object's next call would be. */
export class CallDepth {
  private depth = OUTSIDE_DEPTH;
  private calls = 0;

  get allowsCall(): boolean {
    return this.depth < MOST_DEPTH && this.calls < MOST_CALLS;
  }

  /** Comes first in every request, with the depth that it was made at. An alarm is at 0. */
  hear(depth = OUTSIDE_DEPTH): void {
    this.depth = depth;
    this.calls = 0;
  }

  /**
   * For a method that other objects call and that the object also calls itself, which must not make it seem less deep.
   */
  hearUnlessDeeper(): void {
    this.depth = Math.max(this.depth, OUTSIDE_DEPTH);
  }

  /** Counts a call, and gives its depth. */
  take(): number {
    this.calls++;
    return this.depth + 1;
  }
}
