// A search whose pages may be short or empty. It follows cursors until it has enough to show, and then waits to be asked
// for more. Nothing is polled, since each page can read megabytes of the room's storage.
import { useEffect, useState } from "preact/hooks";
import { type Api, failureOf } from "./api.ts";
import { Problem } from "./parts.tsx";

interface Progress<Item> {
  items: Item[];
  /** Where to go on. It is empty at the start, and undefined at the end. */
  cursor: string | undefined;
  wanted: number;
  error?: string;
}

/** `route` has a query already. For another route, give the component that calls this another key. */
export function useScan<Page extends { cursor?: string }, Item>(
  api: Api,
  route: string,
  itemsOf: (page: Page) => Item[],
  batch: number,
) {
  const [progress, setProgress] = useState<Progress<Item>>({ items: [], cursor: "", wanted: batch });
  const { items, cursor, wanted, error } = progress;
  const isReading = cursor !== undefined && items.length < wanted && error === undefined;
  useEffect(() => {
    if (!isReading) return;
    const stop = new AbortController();
    const update = (next: Partial<Progress<Item>>) => stop.signal.aborted || setProgress({ ...progress, ...next });
    const place = cursor ? `&cursor=${encodeURIComponent(cursor)}` : "";
    api.request<Page>(`${route}&limit=${wanted - items.length}${place}`, undefined, stop.signal).then(
      (page) => update({ items: [...items, ...itemsOf(page)], cursor: page.cursor }),
      (thrown) => update({ error: failureOf(thrown).message }),
    );
    return () => stop.abort();
  }, [progress]);

  const goOn = () => setProgress({ items, cursor, wanted: error ? wanted : items.length + batch });
  const footer = cursor !== undefined && (
    <nav>
      {isReading ? (
        <span class="quiet">Reading…</span>
      ) : (
        <button type="button" onClick={goOn}>
          {error ? "Try again" : "Show more"}
        </button>
      )}
      <Problem error={error} />
    </nav>
  );
  return { items, isDone: cursor === undefined, footer };
}
