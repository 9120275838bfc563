// Columns to JavaScript values.

import type * as wit from "samovar:plugin/types@1.0.0";

import { decodeUtf8, isAscii, toLatin1 } from "../bytes.ts";
import type { Field, Fields, Value } from "../fields.ts";
import { dateText, timestampText } from "./time.ts";

/** Gives a function that calls `row` with the values of a row of the batch. */
export function caller<T>(
  fields: Fields,
  batch: wit.Batch,
  row: (...values: Value[]) => T,
): (index: number) => T {
  const columns = fields.map((field, at) => column(field, batch.columns[at], batch.rows));
  if (columns.length !== 1) return (index) => row(...columns.map((values) => values[index]));
  const [only] = columns;
  return (index) => row(only[index]);
}

const bit = (bitmap: Uint8Array, index: number) => (bitmap[index >> 3] & (1 << (index & 7))) !== 0;

function column(field: Field, { values, validity }: wit.Column, rows: number): Value[] {
  const decoded = decode(field, values, rows);
  if (validity) {
    for (let index = 0; index < rows; index++) if (!bit(validity, index)) decoded[index] = null;
  }
  return decoded;
}

function decode(field: Field, values: wit.Values, rows: number): Value[] {
  switch (values.tag) {
    case "floats":
      return values.val;
    case "bits":
      return Array.from({ length: rows }, (_, index) => bit(values.val, index));
    case "ints":
      return fromInts(field, values.val);
    case "spans":
      return field.type === "binary" ? cut(values.val.data, values.val.offsets) : texts(values.val);
  }
}

function fromInts({ type, zone, precision = 0 }: Field, ints: bigint[]): Value[] {
  if (type === "date") return ints.map(dateText);
  if (type === "timestamp")
    return ints.map((microseconds) => timestampText(microseconds, zone !== undefined));
  if (type === "bignumber") return ints.map((scaled) => decimalText(scaled, precision));
  return ints;
}

function decimalText(scaled: bigint, precision: number): string {
  if (precision === 0) return String(scaled);
  const digits = String(scaled < 0n ? -scaled : scaled).padStart(precision + 1, "0");
  return `${scaled < 0n ? "-" : ""}${digits.slice(0, -precision)}.${digits.slice(-precision)}`;
}

function cut<T extends { slice(start: number, end: number): T }>(data: T, offsets: number[]): T[] {
  const pieces = [];
  for (let at = 1; at < offsets.length; at++) pieces.push(data.slice(offsets[at - 1], offsets[at]));
  return pieces;
}

function texts({ offsets, data }: wit.Spans): string[] {
  const latin1 = toLatin1(data);
  const pieces = cut(latin1, offsets);
  return isAscii(latin1) ? pieces : pieces.map(decodeUtf8);
}
