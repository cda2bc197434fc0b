// Notices float at the foot of the window, so they are seen wherever the page is scrolled to, and they move nothing.
import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";

const NEWS_MS = 8000;

interface Staleness {
  reason: string;
  readAtMs: number;
}

interface Board {
  /** Returns a function that takes the warning back. */
  warn(staleness: Staleness): () => void;
  announce(news: ComponentChildren): void;
}

const BoardContext = createContext<Board>({ warn: () => () => {}, announce() {} });

export function Notices({ children }: { children: ComponentChildren }) {
  const [warnings, setWarnings] = useState<Staleness[]>([]);
  const [news, announce] = useState<ComponentChildren>();
  const board = useMemo<Board>(
    () => ({
      announce,
      warn(staleness) {
        setWarnings((before) => [...before, staleness]);
        return () => setWarnings((before) => before.filter((other) => other !== staleness));
      },
    }),
    [],
  );
  useEffect(() => {
    const timer = setTimeout(() => announce(undefined), NEWS_MS);
    return () => clearTimeout(timer);
  }, [news]);
  const oldest = warnings.toSorted((a, b) => a.readAtMs - b.readAtMs).at(0);
  return (
    <BoardContext.Provider value={board}>
      {children}
      <aside class="notices" aria-label="Notices">
        {news && <p role="status">{news}</p>}
        {oldest && (
          <p role="alert">
            <b>These figures are old.</b> {oldest.reason} Last read at {new Date(oldest.readAtMs).toLocaleTimeString()}.
            Still trying.
          </p>
        )}
      </aside>
    </BoardContext.Provider>
  );
}

/** Warns for as long as there are both figures and a reason why they are not being renewed. */
export function useStaleWarning(reason: string | undefined, readAtMs: number | undefined): void {
  const board = useContext(BoardContext);
  useEffect(() => {
    if (reason !== undefined && readAtMs !== undefined) return board.warn({ reason, readAtMs });
  }, [board, reason, readAtMs]);
}

/** Gives a function that says for a few seconds that something was done. */
export function useAnnounce(): Board["announce"] {
  return useContext(BoardContext).announce;
}
