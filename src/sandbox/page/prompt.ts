// The one button for whatever is at hand: the door, or getting into the boat and out of it.
import type { Camera } from "three";
import { distance, REACH } from "../space.ts";
import { explain, type JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { find, setText, toast } from "./dom.ts";

interface Offer {
  readonly text: string;
  accept(): Promise<unknown>;
}

export class Prompt {
  readonly #room: JoinedRoom;
  readonly #camera: Camera;
  readonly #button = find("prompt");
  readonly #text = find("prompt-text");
  #role: string | undefined;

  constructor(room: JoinedRoom, camera: Camera, controls: Controls) {
    this.#room = room;
    this.#camera = camera;
    controls.onPress("use", () => this.#offer()?.accept().catch(explain));
  }

  update(): void {
    const offer = this.#offer();
    this.#button.hidden = !offer;
    if (offer) setText(this.#text, offer.text);
    this.#showRole();
  }

  #showRole(): void {
    const room = this.#room;
    const boat = room.get(room.avatar?.boat);
    const role = boat && (boat.ownerId === room.playerId ? "You are driving." : "You are the passenger.");
    if (role && role !== this.#role) toast(role);
    this.#role = role;
  }

  #offer(): Offer | undefined {
    const room = this.#room;
    const eye = this.#camera.position;
    if (room.status !== "connected" || !room.avatar) return undefined;
    if (room.get(room.avatar.boat)) return { text: "Get out of the boat", accept: () => room.call("disembark") };
    const door = room.all("door").find((door) => distance(door, eye) < REACH.door);
    if (door) return { text: `${door.open ? "Close" : "Open"} the door`, accept: () => room.call("swing", { door }) };
    const boat = room.all("boat").find((boat) => distance(room.pose(boat), eye) < REACH.boat);
    return boat && { text: "Get in the boat", accept: () => room.call("board", { boat }) };
  }
}
