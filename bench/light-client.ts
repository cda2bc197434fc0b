// A player's connection without a replica, so that one process can hold a thousand. It is made of the real client's
// transport and sender, so a room gets the same hello, input, acknowledgements and heartbeats. Entities go unread.
import type { Values } from "../src/base/data.ts";
import { deferred } from "../src/base/deferred.ts";
import { guestKeyFor } from "../src/client/api/guest.ts";
import { Calls } from "../src/client/connection/calls.ts";
import { EventQueue } from "../src/client/connection/event-queue.ts";
import type { Host } from "../src/client/connection/host.ts";
import { Transport } from "../src/client/connection/transport.ts";
import { UpdateSender } from "../src/client/connection/update-sender.ts";
import { InputHistory } from "../src/client/prediction/input-history.ts";
import { PlaybackClock } from "../src/client/prediction/playback-clock.ts";
import { stepAt } from "../src/client/prediction/steps.ts";
import type { Game } from "../src/index.ts";
import { type Frame, fingerprintOf } from "../src/protocol/frames.ts";
import type { Hello } from "../src/protocol/messages.ts";
import { publicSchema } from "../src/schema/spec.ts";

type Introduction = Pick<Hello, "name" | "settings"> & { predicts?: boolean };

const LEAVE_MS = 5000;

export class LightClient {
  frames = 0;
  private messageBytes = 0;
  private readonly received = { epoch: 0, frame: 0, streaming: false };
  private readonly joined = deferred();
  private readonly playback = new PlaybackClock();
  private readonly host: Host;
  private readonly clockMs: () => number;
  private readonly inputs: InputHistory;
  private readonly transport: Transport;
  private readonly sender: UpdateSender;

  /** Resolves when the first snapshot is whole. */
  static async join(game: Game, host: Host, introduction: Introduction): Promise<LightClient> {
    const client = new LightClient(game, host, introduction);
    await Promise.all([client.transport.connect(), client.joined.promise]);
    return client;
  }

  private constructor(game: Game, host: Host, { name, settings, predicts = false }: Introduction) {
    const schema = publicSchema(game.$.schema);
    const startedAtMs = host.now();
    const clockMs = () => host.now() - startedAtMs;
    const hello = { kind: "hello", fingerprint: fingerprintOf(schema), name, settings, predicts } as const;
    this.host = host;
    this.clockMs = clockMs;
    this.inputs = new InputHistory(schema.input);
    this.transport = new Transport(host, () => ({ guestKey: guestKeyFor() }), {
      open: () => this.transport.send({ ...hello, clockMs: Math.floor(clockMs()) }),
      message: (bytes) => {
        const frame = this.transport.decodeFrame(bytes);
        if (frame?.kind === "snapshot" || frame?.kind === "changes") this.acknowledge(frame);
      },
      // It never reconnects, since that would hide a room that drops its players.
      lost: (error) => {
        this.sender.close();
        this.joined.reject(error);
      },
      roundTrip: (rttMs) => this.playback.hearRoundTrip(rttMs),
    });
    const { received, playback, inputs, transport } = this;
    const [calls, events] = [new Calls(schema), new EventQueue(console.error, () => {})];
    this.sender = new UpdateSender({ host, clockMs, replica: received, playback, inputs, calls, events, transport });
  }

  private acknowledge(frame: Frame): void {
    const { received, playback, host } = this;
    const { epoch, number, tick, notes } = frame;
    if (notes?.welcome) {
      playback.restart(notes.welcome.tickRate, tick, notes.originMs, host.now());
      this.messageBytes = notes.welcome.limits.messageBytes;
      this.transport.established();
      this.sender.open(notes.welcome.limits);
      received.streaming = false;
    } else {
      playback.hear(tick, notes?.originMs, host.now());
    }
    this.frames++;
    received.epoch = epoch;
    received.frame = number;
    if (notes?.remaining !== undefined) received.streaming = notes.remaining > 0;
    if (!received.streaming) this.joined.resolve();
    this.sender.acknowledge(frame);
  }

  setInput(values: Values): void {
    const { playback, inputs } = this;
    const step = stepAt(this.clockMs(), playback.tickMs) + 1;
    inputs.set(values, step, playback.viewTick(this.host.now()), this.messageBytes);
    if (inputs.hasUnsent) this.sender.inputChanged();
  }

  leave(): Promise<void> {
    this.sender.close();
    return this.transport.leave(LEAVE_MS);
  }
}
