/** The components that read a store through `useSyncExternalStore`. */
export class Subscribers {
  private readonly callbacks = new Set<() => void>();

  /** It keeps its identity, since React subscribes again whenever it is given another function. */
  readonly add = (callback: () => void): (() => void) => {
    this.callbacks.add(callback);
    return () => void this.callbacks.delete(callback);
  };

  notify(): void {
    for (const callback of [...this.callbacks]) callback();
  }
}

/** For a hook that has no store yet. */
export function subscribeToNothing(): () => void {
  return () => {};
}
