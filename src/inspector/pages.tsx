import { useState } from "preact/hooks";

/**
 * Pages by cursor. The trail of cursors is what makes going back possible. A cursor is good only for the selection
 * that gave it, so another `selection` starts at the first page.
 */
export function usePages(selection = "") {
  const first = { selection, trail: [""] };
  const [place, setPlace] = useState(first);
  if (place.selection !== selection) setPlace(first);
  const { trail } = place.selection === selection ? place : first;
  const go = (to: string[]) => setPlace({ selection, trail: to });
  const buttons = (next: string | undefined) =>
    (trail.length > 1 || next) && (
      <nav>
        <button type="button" disabled={trail.length === 1} onClick={() => go(trail.slice(0, -1))}>
          Previous
        </button>
        <button type="button" disabled={!next} onClick={() => next && go([...trail, next])}>
          Next
        </button>
      </nav>
    );
  /** Puts another page in this one's place, so that Previous does not come back to it. */
  const skipTo = (cursor: string) => go(trail.with(-1, cursor));
  return { cursor: trail.at(-1), isFirst: trail.length === 1, buttons, skipTo };
}
