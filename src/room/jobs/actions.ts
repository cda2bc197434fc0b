import { isValues, type Values } from "../../base/data.ts";
import { Fault, RoomError, show } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { NamedSpec } from "../../schema/spec.ts";
import { refTo } from "../../schema/values.ts";
import type { Config } from "../core/config.ts";
import type { Committed } from "../core/durable.ts";
import type { FairQueue } from "../core/fair-queue.ts";
import type { InboxSlot } from "../core/inbox.ts";
import type { RoomMetadata } from "../core/metadata.ts";
import { Handle } from "../world/handle.ts";
import type { Handlers } from "./handlers.ts";

const ACTIONS = Symbol("actions");

/** A handler that the Worker or the admin API waits for. */
export interface ActionRequest {
  kind: "action";
  name: string;
  handler(): unknown;
  resolve(value: unknown): void;
  reject(error: RoomError): void;
}

/** How a request turned out. Its caller is not told before the commit. */
export type ActionAnswer = { request: ActionRequest } & ({ value: unknown } | { refusal: RoomError });

export interface ActionCallbacks {
  action(name: string, args: Values): unknown;
}

interface Needs {
  config: Config;
  epoch: number;
  metadata: RoomMetadata;
  jobs: FairQueue;
  handlers: Handlers;
  inbox: InboxSlot<ActionRequest>;
  game: ActionCallbacks;
}

export function actionFields({ actions }: Config, name: string): readonly NamedSpec[] {
  const rule = actions.get(name);
  if (!rule) throw new Fault("unknown_action", `The rules have no action ${show(name)}.`);
  return rule.args;
}

/** The handlers that are asked for from outside the room. Each runs in a tick, and settles after its commit. */
export class Actions {
  private submitted = 0;
  private readonly unanswered = new Set<ActionRequest>();
  private readonly answers: ActionAnswer[] = [];
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  /** Asks for one of the rules' actions. `kind` says who asks, for history. */
  act(name: string, given: unknown, kind: "action" | "admin"): Promise<unknown> {
    const { config, handlers, game } = this.needs;
    return this.request(name, () => {
      const args = handlers.liveArguments(actionFields(config, name), given, name);
      return handlers.runForCaller({ where: `actions.${name}`, trusted: true, cause: { kind, name, args } }, () =>
        withRefs(game.action(name, args)),
      );
    });
  }

  /** Asks for a handler of Edgeroom's own. History has what it changes as the operator's doing, under `name`. */
  perform<T>(handler: () => T, name?: string): Promise<T> {
    return this.request("", () => this.needs.handlers.runBecause({ kind: "admin", name }, handler));
  }

  private request<T>(name: string, handler: () => T): Promise<T> {
    if (this.unanswered.size >= LIMITS.waitingActions)
      throw new RoomError("overloaded", "Too many actions are waiting.");
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const request: ActionRequest = { kind: "action", name, handler, resolve, reject };
    this.unanswered.add(request);
    this.needs.inbox.post(request);
    return promise;
  }

  submit(request: ActionRequest): void {
    const { epoch, metadata, jobs } = this.needs;
    const number = this.submitted++;
    jobs.submit("actions", {
      spender: { claimant: ACTIONS, handler: `actions.${request.name}` },
      name: () => `action ${epoch}.${number}`,
      run: (refusal) => this.answers.push(refusal ? { request, refusal } : this.run(request)),
      isFree: () => metadata.closing !== undefined,
    });
  }

  /** The answers of the actions that have run since the last call. */
  takeAnswers(): ActionAnswer[] {
    return this.answers.splice(0);
  }

  private run(request: ActionRequest): ActionAnswer {
    const { metadata, handlers } = this.needs;
    try {
      metadata.checkOpen();
      const value = request.handler();
      metadata.markUsed();
      return { request, value };
    } catch (error) {
      return { request, refusal: handlers.refusal("action", error) };
    }
  }

  answer({ answers }: Committed<{ answers: readonly ActionAnswer[] }>): void {
    for (const answer of answers) {
      this.unanswered.delete(answer.request);
      if ("refusal" in answer) answer.request.reject(answer.refusal);
      else answer.request.resolve(answer.value);
    }
  }

  abandon(error: RoomError): void {
    for (const { reject } of this.unanswered) reject(error);
    this.unanswered.clear();
  }
}

/** An action's result as it can leave the room: an entity goes as its reference. */
function withRefs(value: unknown): unknown {
  if (value instanceof Handle) return refTo(value);
  if (Array.isArray(value)) return value.map(withRefs);
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [key, withRefs(item)]));
  const simple = isValues(value) && Object.getPrototypeOf(value) === Object.prototype;
  return simple ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withRefs(item)])) : value;
}
