// Dates and timestamps, between ISO 8601 text and counts since 1970.

const DAY = 86_400_000;
const FIRST = Date.parse("0001-01-01T00:00:00Z");
const END = Date.parse("9999-12-31T00:00:00Z") + DAY;
const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,6})0*)?)?(Z|[+-]\d\d:\d\d)?$/;

export const dateText = (days: bigint): string => new Date(Number(days) * DAY).toISOString().slice(0, 10);

export function timestampText(microseconds: bigint, isInstant: boolean): string {
  const fraction = ((microseconds % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const seconds = new Date(Number((microseconds - fraction) / 1000n)).toISOString().slice(0, 19);
  return seconds + (fraction ? `.${String(fraction).padStart(6, "0")}` : "") + (isInstant ? "Z" : "");
}

/** NaN unless the text is a day of years 1 to 9999. */
function midnight(text: string): number {
  const date = new Date(/^\d{4}-\d\d-\d\d$/.test(text) ? text : NaN);
  // `Date` would roll 30 February on into March.
  return date.getUTCDate() === Number(text.slice(8)) && date.getTime() >= FIRST ? date.getTime() : NaN;
}

export function parseDate(text: string): bigint | undefined {
  const time = midnight(text);
  return Number.isNaN(time) ? undefined : BigInt(time / DAY);
}

/** Undefined unless it lies in years 1 to 9999. */
export const microsecondsOf = (milliseconds: number, fraction = 0): bigint | undefined =>
  milliseconds >= FIRST && milliseconds < END ? BigInt(milliseconds) * 1000n + BigInt(fraction) : undefined;

/** The text of an instant must have an offset, and that of a wall-clock time must not. */
export function parseTimestamp(text: string, isInstant: boolean): bigint | undefined {
  const match = TIMESTAMP.exec(text);
  if (!match) return undefined;
  const [, day, hours, minutes, seconds = "0", fraction = "", offset] = match;
  if (isInstant !== Boolean(offset)) return undefined;
  const shift = offset ? Date.parse(`1970-01-01T00:00:00${offset}`) : 0;
  const sinceMidnight = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  return microsecondsOf(midnight(day) + sinceMidnight + shift, Number(fraction.padEnd(6, "0")));
}
