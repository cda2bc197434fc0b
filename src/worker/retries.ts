import { isValues } from "../base/data.ts";

const DELAYS_MS = [50, 200, 800];

/** Whether the platform says that a call to an object failed only because that was restarting, or the way to it was cut. */
export function isRetryable(error: unknown): boolean {
  return isValues(error) && (error.retryable === true || error.durableObjectReset === true) && !error.overloaded;
}

/** Makes a call that is safe to repeat. `call` has to get a new stub each time, since one that has failed stays broken. */
export async function withRetries<T>(call: () => Promise<T>): Promise<T> {
  for (const delayMs of DELAYS_MS) {
    try {
      return await call();
    } catch (error) {
      if (!isRetryable(error)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, delayMs * (0.5 + Math.random())));
  }
  return call();
}
