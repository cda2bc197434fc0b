// The one button for whatever is at hand: the door, or getting into the boat and out of it.
import type { Camera } from "three";
import { distance, REACH } from "../space.ts";
import { explain, type JoinedRoom } from "./connection.ts";
import type { Controls } from "./controls.ts";
import { find } from "./dom.ts";

interface Offer {
  readonly text: string;
  accept(): Promise<unknown>;
}

export class Prompt {
  readonly #room: JoinedRoom;
  readonly #camera: Camera;
  readonly #button = find("prompt");
  readonly #text = find("prompt-text");

  constructor(room: JoinedRoom, camera: Camera, controls: Controls) {
    this.#room = room;
    this.#camera = camera;
    controls.onPress("use", () => this.#offer()?.accept().catch(explain));
  }

  update(): void {
    const offer = this.#offer();
    this.#button.hidden = !offer;
    this.#button.classList.toggle("aboard", Boolean(this.#room.get(this.#room.avatar?.boat)));
    if (offer && this.#text.textContent !== offer.text) this.#text.textContent = offer.text;
  }

  #offer(): Offer | undefined {
    const room = this.#room;
    const eye = this.#camera.position;
    if (room.status !== "connected" || !room.avatar) return undefined;
    const ridden = room.get(room.avatar.boat);
    if (ridden) {
      const role = ridden.ownerId === room.playerId ? "driver" : "passenger";
      return { text: `Get out (${role})`, accept: () => room.call("disembark") };
    }
    const door = room.all("door").find((door) => distance(door, eye) < REACH.door);
    if (door) return { text: `${door.open ? "Close" : "Open"} the door`, accept: () => room.call("swing", { door }) };
    const boat = room.all("boat").find((boat) => distance(room.pose(boat), eye) < REACH.boat);
    return boat && { text: "Get in the boat", accept: () => room.call("board", { boat }) };
  }
}
