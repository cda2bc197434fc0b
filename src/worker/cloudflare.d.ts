// The few runtime names that the Worker uses. Cloudflare's full set of globals cannot share a program with the DOM's.

declare module "cloudflare:workers" {
  import type { DurableObjectState } from "@cloudflare/workers-types/index.ts";

  export abstract class DurableObject<Env> {
    protected ctx: DurableObjectState;
    protected env: Env;
    constructor(ctx: DurableObjectState, env: Env);
  }
}

declare const WebSocketPair: typeof import("@cloudflare/workers-types/index.ts").WebSocketPair;
declare const WebSocketRequestResponsePair: typeof import("@cloudflare/workers-types/index.ts").WebSocketRequestResponsePair;

interface ResponseInit {
  webSocket?: import("@cloudflare/workers-types/index.ts").WebSocket;
}
