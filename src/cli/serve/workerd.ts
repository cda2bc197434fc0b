import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { trusted } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import { printFailure } from "../terminal.ts";

/**
 * How long requests have to finish. workerd itself would wait for every player to leave. Killing it loses nothing that was
 * acknowledged (ST1).
 */
const DRAIN_MS = 1000;
const CONTROL_FD = 3;

export interface Address {
  host: string;
  port: number;
}

interface Launch {
  binary: string;
  config: string;
  data: string;
  address: Address;
}

/** Gives the server's URL once it listens. If workerd later ends by itself, so does this process, with a failure. */
export async function startWorkerd({ binary, config, data, address }: Launch, stop: AbortSignal): Promise<string> {
  stop.throwIfAborted();
  const host = isIPv6(address.host) ? `[${address.host}]` : address.host;
  const socket = ["--socket-addr", `http=${host}:${address.port}`, "--control-fd", `${CONTROL_FD}`];
  const workerd = spawn(binary, ["serve", "--experimental", config, "--data-dir", data, ...socket], {
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  const exited = once(workerd, "exit");
  await once(workerd, "spawn");
  endWithThisProcess(workerd);
  stop.addEventListener("abort", () => {
    workerd.kill("SIGTERM");
    setTimeout(() => workerd.kill("SIGKILL"), DRAIN_MS).unref();
  });

  for await (const line of createInterface({ input: trusted<Readable>(workerd.stdio[CONTROL_FD]) })) {
    const { event, port } = JSON.parse(line);
    if (event !== "listen") continue;
    void exited.then(([code, signal]) => {
      // Ctrl-C reaches both processes, in either order.
      if (stop.aborted || signal === "SIGINT") return;
      printFailure(new RoomError("workerd_failed", `workerd ended with ${signal ?? code}. Start the server again.`));
    });
    return `http://${host}:${port}`;
  }
  await exited;
  stop.throwIfAborted();
  throw new RoomError("workerd_failed", `workerd could not serve on ${host}:${address.port}: see its output above.`);
}

/**
 * After `kill -9` of this process, workerd would keep the port and go on writing to a folder that is no longer locked. So a
 * shell waits for its input to close, and then kills workerd. On Windows, Node's children end with it anyway.
 */
function endWithThisProcess(workerd: ChildProcess): void {
  if (process.platform === "win32") return;
  const script = 'read -r line; kill -9 "$1"';
  const guard = spawn("/bin/sh", ["-c", script, "guard", `${workerd.pid}`], { stdio: ["pipe", "ignore", "ignore"] });
  workerd.once("exit", () => guard.kill("SIGKILL"));
}
