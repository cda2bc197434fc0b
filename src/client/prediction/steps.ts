/** The step that is being drawn at a time. It runs from one tick's length before its own number. */
export function stepAt(clockMs: number, tickMs: number): number {
  return Math.ceil(clockMs / tickMs - 1e-6);
}
