/** Folds a command into a number that changes if one is missing, repeated or out of order. */
export const digest = (sofar, serial) => (sofar * 31 + serial) % 1_000_000_007;

export const digestOf = (commands) => commands.reduce((sofar, { serial }) => digest(sofar, serial), 0);
