import type { Lookups } from "../../schema/prediction.ts";
import type { Config } from "../core/config.ts";
import type { Transaction } from "../core/transaction.ts";
import type { ActionCallbacks } from "../jobs/actions.ts";
import type { MessageCallbacks } from "../jobs/mail/messages.ts";
import type { TaskCallbacks } from "../jobs/tasks.ts";
import type { CommandCallbacks } from "../players/commands.ts";
import type { Seat } from "../players/seat.ts";
import type { SeatCallbacks } from "../players/seating.ts";
import type { TravelCallbacks } from "../players/travel.ts";
import type { VisibilityCallbacks } from "../replication/interest.ts";
import type { Handle } from "../world/handle.ts";
import type { PlayerHandles } from "./player.ts";
import type { RoomFacade } from "./room.ts";

export interface RoomCallbacks {
  onCreate(): unknown;
  onBoot(): unknown;
  onTick(dt: number): unknown;
  onPark(): unknown;
  onClose(): unknown;
}

type Callbacks = RoomCallbacks &
  SeatCallbacks &
  CommandCallbacks &
  Lookups<Handle> &
  ActionCallbacks &
  TaskCallbacks &
  MessageCallbacks &
  TravelCallbacks &
  VisibilityCallbacks;

/** A game's functions with `room` and `player` filled in, so that the mechanisms which call them need know neither. */
export function bindCallbacks(
  config: Config,
  transaction: Transaction,
  room: () => RoomFacade,
  players: PlayerHandles,
): Callbacks {
  const { hooks, commands, actions, tasks, messages, visible, game } = config;
  const seatHook =
    (name: keyof (SeatCallbacks & TravelCallbacks)) =>
    (seat: Seat, ...about: unknown[]) =>
      hooks[name]?.(room(), players.of(seat), ...about);
  return {
    onCreate: () => hooks.onCreate?.(room()),
    onBoot: () => hooks.onBoot?.(room()),
    onTick: (dt) => hooks.onTick?.(room(), dt),
    onPark: () => hooks.onPark?.(room()),
    onClose: () => hooks.onClose?.(room()),
    get: (ref) => room().get(ref),
    near: (point, radius, type) => room().near(point, radius, type),
    onJoin: seatHook("onJoin"),
    onDisconnect: seatHook("onDisconnect"),
    onReconnect: seatHook("onReconnect"),
    onLeave: seatHook("onLeave"),
    onArrive: seatHook("onArrive"),
    onTransferFailed: seatHook("onTransferFailed"),
    onUndelivered: (about) => hooks.onUndelivered?.(room(), about),
    message: (name, args, about) => messages.get(name)?.(room(), args, about),
    command: (name, seat, args) => commands.get(name)?.run(room(), players.of(seat), args),
    action: (name, args) => actions.get(name)?.run(room(), args),
    taskDone: (name, result, args) => tasks.get(name)?.done?.(room(), result, args),
    taskFailed: (name, error, args) => tasks.get(name)?.failed?.(room(), error, args),
    visible: game.schema.entities.map(({ name }) => {
      const rule = visible.get(name);
      if (!rule) return undefined;
      return (handle, seat) => {
        const verdict = rule(room(), handle, players.of(seat));
        transaction.refusePromise(verdict);
        return verdict;
      };
    }),
  };
}
