import * as v from "valibot";
import { isValues, type Values } from "../../base/data.ts";
import { RoomError } from "../../base/errors.ts";
import type { Tags } from "../../protocol/listing.ts";
import { type DurablePart, DurableValue, type StoredForm } from "./durable.ts";
import type { Transaction } from "./transaction.ts";

/** What is fixed for one boot of a room. All but the epoch is fixed for its whole instance. */
export interface RoomIdentity {
  readonly instance: string;
  readonly epoch: number;
  /** What the world is generated from. */
  readonly seed: number;
  readonly settings: Values;
}

interface Offer {
  /** Null until the room is offered to the directory, so that one known only by its URL stays private. */
  readonly open: boolean | null;
  readonly tags: Tags;
}

interface Closure {
  readonly reason: string;
  /** Whether `onClose` has run and the connections have had their last frames. */
  readonly announced: boolean;
}

const LISTING: StoredForm<Offer, { open?: boolean | null; tags: Tags }> = {
  shape: v.object({ open: v.nullish(v.boolean()), tags: v.custom<Tags>(isValues) }),
  store: ({ open, tags }) => ({ open, tags }),
  load: ({ open = null, tags }) => ({ open, tags }),
};

const CLOSING: StoredForm<Closure | undefined, { reason: string; told: boolean } | null> = {
  shape: v.nullable(v.object({ reason: v.string(), told: v.boolean() })),
  store: (closure) => (closure ? { reason: closure.reason, told: closure.announced } : null),
  load: (stored) => (stored ? { reason: stored.reason, announced: stored.told } : undefined),
};

const INSTANCE: StoredForm<string | null, string | null> = {
  shape: v.nullable(v.string()),
  store: (instance) => instance,
  load: (instance) => instance,
};

/** What a room says about itself: how it is listed, whether it has been used, and whether it is closing. */
export class RoomMetadata {
  readonly parts: Record<"listing" | "closing" | "provisional", DurablePart<unknown>>;
  private readonly offer;
  private readonly closure;
  /** The instance that is provisional, if any. A restore draws another, so a restored room is always kept. */
  private readonly provisional;
  private readonly instance: string;

  constructor(transaction: Transaction, instance: string) {
    this.offer = new DurableValue(transaction, LISTING, { open: null, tags: {} });
    this.closure = new DurableValue(transaction, CLOSING, undefined);
    this.provisional = new DurableValue(transaction, INSTANCE, null);
    this.parts = { listing: this.offer, closing: this.closure, provisional: this.provisional };
    this.instance = instance;
  }

  /** Whether a join or a match made the room, and nobody has used it yet (MM2). */
  get isProvisional(): boolean {
    return this.provisional.value === this.instance;
  }

  markProvisional(): void {
    this.provisional.set(this.instance);
  }

  markUsed(): void {
    if (this.isProvisional) this.provisional.set(null);
  }

  get listing(): Offer {
    return this.offer.value;
  }

  setListing(open: boolean, tags: Tags): void {
    if (JSON.stringify({ open, tags }) !== JSON.stringify(this.listing)) this.offer.set({ open, tags });
  }

  get closing(): Closure | undefined {
    return this.closure.value;
  }

  close(reason: string): void {
    if (!this.closing) this.closure.set({ reason, announced: false });
  }

  markCloseAnnounced(): void {
    if (this.closing) this.closure.set({ ...this.closing, announced: true });
  }

  closedError(): RoomError {
    return new RoomError("room_closed", this.closing?.reason);
  }

  /** Comes before work that a closing room refuses (HB4). */
  checkOpen(): void {
    if (this.closing) throw this.closedError();
  }
}
