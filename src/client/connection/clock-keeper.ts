import type { PlaybackClock } from "../prediction/playback-clock.ts";
import type { Replica } from "../replica/replica.ts";
import type { UpdateSender } from "./update-sender.ts";

interface Needs {
  playback: PlaybackClock;
  sender: Pick<UpdateSender, "repeatClock">;
  replica: Pick<Replica, "askForSnapshot">;
  /** The room goes by the client's clock only if the client predicts. */
  predicts: boolean;
}

/**
 * Has both ends measure the time between them again when a socket outlives a wake (CL2). A new socket needs none of
 * this, since both start afresh on it. A return to the tab costs a quiet room nothing, and lets it sleep on.
 */
export class ClockKeeper {
  private slipped = false;
  private owesClock = false;
  private readonly needs: Needs;

  constructor(needs: Needs) {
    this.needs = needs;
  }

  socketOpened(): void {
    this.slipped = this.owesClock = false;
  }

  woke(clockSlipped: boolean): void {
    this.slipped ||= clockSlipped;
  }

  /** The frames that piled up have been read, so the next one shows how long the way really takes. */
  socketSurvived(connected: boolean): void {
    const { playback, sender, replica, predicts } = this.needs;
    const needsSnapshot = this.slipped && connected;
    this.slipped = false;
    this.owesClock = predicts && !needsSnapshot;
    playback.doubt();
    if (!needsSnapshot) return;
    // A quiet room sends no frame to set the clock by. The snapshot names a step, so the room needs this clock first.
    if (predicts) sender.repeatClock();
    replica.askForSnapshot();
  }

  /** A frame shows that the room is awake to be told. */
  frameApplied(): void {
    if (this.owesClock) this.needs.sender.repeatClock();
    this.owesClock = false;
  }
}
