// JavaScript values to columns, refusing what a field cannot hold exactly.

import type * as wit from "samovar:plugin/types@1.0.0";

import { encodeUtf8, fromLatin1, isAscii, toLatin1 } from "../bytes.ts";
import { RowError, StepError } from "../errors.ts";
import type { Field, Kind } from "../fields.ts";
import { show } from "../host/globals.ts";
import { microsecondsOf, parseDate, parseTimestamp } from "./time.ts";

/** A value that has passed its checks. It shares no memory with the step's. */
export type Cell = string | number | bigint | boolean | null;

interface Codec {
  /** What the field takes, in words. */
  takes: string;
  /** Undefined for a value of the wrong type. Throws a `RowError` for one that does not fit. */
  check: (value: unknown, field: Field) => Cell | undefined;
  /** Nulls become zero or empty. */
  pack: (cells: never[]) => wit.Values;
}

/** Gives a function that checks a value for this field. One of the wrong type fails the step. */
export function checker(field: Field): (value: unknown) => Cell {
  const { takes, check } = CODECS[field.type];
  return (value) => (value === null ? null : (check(value, field) ?? refuse(field, takes, value)));
}

export function column(field: Field, cells: Cell[]): wit.Column {
  const validity = cells.includes(null) ? bitmap(cells.map((cell) => cell !== null)) : null;
  return { values: CODECS[field.type].pack(cells as never[]), validity };
}

export const isKind = (type: string): boolean => Object.hasOwn(CODECS, type);

function refuse({ name, type }: Field, takes: string, value: unknown): never {
  const given = value === undefined ? "undefined" : `the ${typeof value} ${show(value).slice(0, 60)}`;
  throw new StepError(`the ${type} field \`${name}\` takes ${takes} or null, but was given ${given}`);
}

function misfit(field: Field, value: unknown, fault: string, code = "overflow"): never {
  const shown = show(value).slice(0, 200);
  throw new RowError(field.name, `${typeof value === "string" ? `"${shown}"` : shown} ${fault}`, { code });
}

function checkString(value: unknown, field: Field) {
  if (typeof value !== "string") return undefined;
  if (!value.isWellFormed()) misfit(field, value, "is not valid Unicode", "bad-value");
  const { length } = field;
  if (length !== undefined && value.length > length && Array.from(value).length > length) {
    misfit(field, value, `is over ${length} characters long; raise \`length\``);
  }
  return value;
}

function checkInteger(value: unknown, field: Field) {
  if (typeof value === "number") {
    if (Number.isSafeInteger(value)) return BigInt(value);
    misfit(field, value, "is not an exact whole number; round it, or use a bigint", "bad-value");
  }
  if (typeof value !== "bigint") return undefined;
  if (value < -0x8000_0000_0000_0000n || value > 0x7fff_ffff_ffff_ffffn) {
    misfit(field, value, "does not fit a 64-bit integer; use a bignumber");
  }
  return value;
}

function checkBignumber(value: unknown, field: Field) {
  if (typeof value !== "string" && typeof value !== "bigint") return undefined;
  const [, sign, whole, fraction = ""] =
    /^(-?)0*(\d+)(?:\.(\d+))?$/.exec(String(value)) ??
    misfit(field, value, "is not a plain decimal, such as -12.50", "bad-value");
  const { length = Infinity, precision = fraction.length } = field;
  if (/[1-9]/.test(fraction.slice(precision))) {
    misfit(field, value, `has more than ${precision} digits after the point; round it`);
  }
  const room = length - (field.precision ?? 0);
  if (whole !== "0" && whole.length > room) {
    misfit(field, value, `has more than ${room} digits before the point; raise \`length\``);
  }
  const digits = precision ? `${whole}.${fraction.slice(0, precision).padEnd(precision, "0")}` : whole;
  return /[1-9]/.test(digits) ? sign + digits : digits;
}

function checkDate(value: unknown, field: Field) {
  if (typeof value !== "string") return undefined;
  return parseDate(value) ?? misfit(field, value, "is not a date such as 2024-01-31", "bad-value");
}

function checkTimestamp(value: unknown, field: Field) {
  const isInstant = field.zone !== undefined;
  if (value instanceof Date && isInstant) {
    return microsecondsOf(value.getTime()) ?? misfit(field, value, "is not a time in years 1 to 9999");
  }
  if (typeof value !== "string") return undefined;
  const like = isInstant
    ? "an offset, such as 2024-01-31T09:30:00Z"
    : "no offset, such as 2024-01-31T09:30:00";
  return parseTimestamp(value, isInstant) ?? misfit(field, value, `is not a time with ${like}`, "bad-value");
}

function bitmap(flags: (boolean | null)[]): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(flags.length / 8));
  for (let index = 0; index < flags.length; index++) if (flags[index]) bytes[index >> 3] |= 1 << (index & 7);
  return bytes;
}

function spans(cells: (string | null)[], latin1 = cells.join("")): wit.Values {
  const offsets = [0];
  for (let index = 0, end = 0; index < cells.length; index++)
    offsets.push((end += cells[index]?.length ?? 0));
  return { tag: "spans", val: { offsets, data: fromLatin1(latin1) } };
}

function strings(cells: (string | null)[]): wit.Values {
  const joined = cells.join("");
  return isAscii(joined) ? spans(cells, joined) : spans(cells.map((cell) => cell && encodeUtf8(cell)));
}

const ints = (cells: (bigint | null)[]): wit.Values => ({
  tag: "ints",
  val: cells.map((cell) => cell ?? 0n),
});

const CODECS: Record<Kind, Codec> = {
  string: { takes: "a string", check: checkString, pack: strings },
  number: {
    takes: "a number",
    check: (value) => (typeof value === "number" ? value : undefined),
    pack: (cells: (number | null)[]) => ({ tag: "floats", val: cells.map((cell) => cell ?? 0) }),
  },
  integer: { takes: "a bigint, a whole number", check: checkInteger, pack: ints },
  bignumber: { takes: "decimal text, a bigint", check: checkBignumber, pack: spans },
  date: { takes: "ISO 8601 text", check: checkDate, pack: ints },
  timestamp: { takes: "ISO 8601 text, a Date if it has a zone,", check: checkTimestamp, pack: ints },
  boolean: {
    takes: "a boolean",
    check: (value) => (typeof value === "boolean" ? value : undefined),
    pack: (cells) => ({ tag: "bits", val: bitmap(cells) }),
  },
  binary: {
    takes: "a Uint8Array",
    check: (value) => (value instanceof Uint8Array ? toLatin1(value) : undefined),
    pack: spans,
  },
};
