/** Whom work is charged to: a player by id, or one of the room's own queues. */
export type Claimant = string | symbol;

/** Who pays for a job, and the name of the handler that the job comes from. */
export interface Spender {
  readonly claimant: Claimant;
  readonly handler: string;
}

/** The part of a budget that is kept for those who have had little of it. Anyone may use the rest. */
export const RESERVE = 1 / 4;

/** What each claimant has taken of one budget and not yet paid back, as fractions of that budget. */
export class Debts {
  private total = 0;
  private largest = 0;
  private readonly byClaimant = new Map<Claimant, number>();

  get none(): boolean {
    return this.byClaimant.size === 0;
  }

  of(claimant: Claimant): number {
    return this.byClaimant.get(claimant) ?? 0;
  }

  /** Whether a claimant may take more: some of the common part is left, or it has had less than an equal share of it. */
  leavesRoomFor(claimant: Claimant): boolean {
    return this.total < 1 - RESERVE || this.of(claimant) < (1 - RESERVE) / this.byClaimant.size;
  }

  /** Whether nobody may take more. However far one claimant overdraws, the others still have the reserve. */
  get exhausted(): boolean {
    return this.total >= 1 && this.total - this.largest >= RESERVE;
  }

  add(claimant: Claimant, amount: number): void {
    if (amount === 0) return;
    const debt = this.of(claimant) + amount;
    this.byClaimant.set(claimant, debt);
    this.total += amount;
    this.largest = Math.max(this.largest, debt);
  }

  /** Pays the same amount off each debt. What a small one does not need goes to the larger ones. */
  repay(amount: number): void {
    if (this.none) return;
    const debts = amount < this.total ? [...this.byClaimant].sort((a, b) => a[1] - b[1]) : [];
    this.byClaimant.clear();
    this.total = this.largest = 0;
    let left = amount;
    for (const [index, [claimant, debt]] of debts.entries()) {
      const paid = Math.min(debt, left / (debts.length - index));
      left -= paid;
      this.add(claimant, debt - paid);
    }
  }
}
