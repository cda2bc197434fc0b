// What the browser keeps for the page. Its settings may forbid storage, or it may be full, and then nothing is kept.
type Shelf = "localStorage" | "sessionStorage";

export function recall(shelf: Shelf, key: string): string | undefined {
  try {
    return globalThis[shelf].getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(shelf: Shelf, key: string, value: string): void {
  try {
    globalThis[shelf].setItem(key, value);
  } catch {
    // The game plays without it.
  }
}
