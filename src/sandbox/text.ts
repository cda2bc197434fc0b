// Names and chat lines as the room keeps them.

/** What draws nothing by itself: spaces, joiners, fillers, accents with no letter, and the few symbols that are blanks. */
const INKLESS = /^[\s\p{Cf}\p{M}\p{Default_Ignorable_Code_Point}\u2800\ufffc\u{13441}\u{13442}\u{1d159}]*$/u;

/**
 * One line of text, without control characters, halves of a cut emoji, or marks that reverse what follows. It is empty if
 * nothing in it can be seen. Otherwise its joiners stay, since emoji and many scripts need them.
 */
export function visibleLine(text: string): string {
  const line = text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\s]+/gu, " ").trim();
  return INKLESS.test(line) ? "" : line;
}

export const nameOrGuest = (name: string): string => visibleLine(name) || "Guest";
