/** Passes on only the shares that are higher than all before, since a snapshot that is cut off starts again. */
export function onlyRising(onProgress: ((share: number) => void) | undefined): (share: number) => void {
  let highest = -1;
  return (share) => {
    if (share <= highest) return;
    highest = share;
    onProgress?.(share);
  };
}
