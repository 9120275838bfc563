// Fields, and the JavaScript types of their values.

/** What a step is given. A type that JavaScript cannot hold exactly is text. */
interface Given {
  string: string;
  number: number;
  integer: bigint;
  /** Plain decimal text: `-12.50`. */
  bignumber: string;
  /** `2024-01-31` */
  date: string;
  /** `2024-01-31T09:30:00`, with six more digits if it has a fraction, and `Z` if the field has a zone. */
  timestamp: string;
  boolean: boolean;
  binary: Uint8Array;
}

/** What else a step may emit. */
interface AlsoTaken {
  integer: number;
  bignumber: bigint;
  timestamp: Date;
}

export type Kind = keyof Given;
export type Value<K extends Kind = Kind> = Given[K] | null;
type Emitted<K extends Kind> = Value<K> | AlsoTaken[K & keyof AlsoTaken];

/** A named, typed column of a row, and how it is spelled as text. */
export interface Field<K extends Kind = Kind> {
  readonly name: string;
  readonly type: K;
  /** A Java mask, such as `#,##0.00` or `dd/MM/yyyy`. */
  readonly format?: string;
  /** The most digits in a bignumber, or characters in a string. */
  readonly length?: number;
  /** The digits after a bignumber's point. */
  readonly precision?: number;
  readonly currency?: string;
  readonly decimal?: string;
  readonly grouping?: string;
  /** Makes a timestamp an instant, shown in this zone: `Europe/Paris`, `UTC` or `+08:00`. */
  readonly zone?: string;
}

export type Fields = readonly Field[];

/** The values that a step is given for these fields. */
export type Values<F extends Fields> = { -readonly [I in keyof F]: Value<F[I]["type"]> };

/** A row that a step emits for these fields. */
export type Row<F extends Fields = Fields> = { readonly [I in keyof F]: Emitted<F[I]["type"]> };

/** Fields with one key are one field: names match without regard to case. */
export const keyOf = (field: { name: string }): string => field.name.toLowerCase();
