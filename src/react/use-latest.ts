import { useInsertionEffect, useRef } from "react";

/** Holds the value of the last render that was committed. It is set before any other effect of that render runs. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  useInsertionEffect(() => {
    latest.current = value;
  });
  return latest;
}
