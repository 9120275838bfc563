// Gathers what a step emits into batches and rejects.

import type * as wit from "samovar:plugin/types@1.0.0";

import { RowError, StepError } from "../errors.ts";
import type { Fields } from "../fields.ts";
import { show } from "../host/globals.ts";
import { type Cell, checker, column } from "./encode.ts";
import { refusePromise, reject } from "./errors.ts";

// A step with slow rows returns early, well within the host's limit on the time of a call.
const MILLISECONDS_A_CALL = 500;
const MOST_ROWS_UNTIMED = 256;
const BYTES_A_VALUE = 8;
const BYTES_A_REJECT = 256;

/** The input row that output stems from. Null in a reader, or a step that holds rows. */
export type Source = number | null;

export type Piece =
  | { tag: "rows"; batch: wit.Batch; continues: Source[] }
  | { tag: "rejects"; val: wit.Reject[] }
  | { tag: "idle"; val: number };

/** A step's work, which pauses whenever its output is full or its time is up. */
export type Work = Generator<undefined, void>;

export class Output {
  readonly #checks: ((value: unknown) => Cell)[];
  #columns: Cell[][];
  #continues: Source[] = [];
  #rejects: wit.Reject[] = [];
  #size = 0;
  #deadline = 0;
  #turns = 0;
  #nextTimed = 0;

  /** `order` holds indices into `produces`, in the order of the output's fields. */
  constructor(
    private readonly produces: Fields,
    private readonly order: number[],
    private readonly batchBytes: number,
  ) {
    this.#checks = produces.map(checker);
    this.#columns = produces.map(() => []);
  }

  /** Adds a row or a `RowError`, and says whether to pause. */
  add(source: Source, row: unknown): boolean {
    const checks = this.#checks;
    if (!Array.isArray(row) || row.length !== checks.length) return this.reject(source, this.#notARow(row));
    const columns = this.#columns;
    let size = BYTES_A_VALUE;
    try {
      for (let at = 0; at < checks.length; at++) {
        const cell = checks[at](row[at]);
        columns[at].push(cell);
        size += typeof cell === "string" ? cell.length + BYTES_A_VALUE : BYTES_A_VALUE;
      }
    } catch (thrown) {
      for (const cells of columns) cells.length = this.#continues.length;
      return this.reject(source, thrown);
    }
    this.#continues.push(source);
    return this.spend(size);
  }

  *addAll(source: Source, rows: Iterable<unknown>): Work {
    for (const row of rows) if (this.add(source, row)) yield;
  }

  /** As `add`, for what a step threw. Anything but a `RowError` is thrown on. */
  reject(source: Source, thrown: unknown): boolean {
    if (!(thrown instanceof RowError)) throw thrown;
    this.#rejects.push(reject(source, thrown));
    return this.spend(BYTES_A_REJECT);
  }

  /** Counts a turn of work that added these bytes, and says whether to pause. */
  spend(bytes: number): boolean {
    if ((this.#size += bytes) >= this.batchBytes) return true;
    if (++this.#turns < this.#nextTimed) return false;
    this.#nextTimed += Math.min(this.#turns, MOST_ROWS_UNTIMED);
    return Date.now() > this.#deadline;
  }

  /** The next piece, having done only as much of the work as that takes. Undefined once it is done. */
  next(work: Work | undefined): Piece | undefined {
    let paused = false;
    if (work && this.#continues.length === 0 && this.#rejects.length === 0) {
      this.#size = this.#turns = this.#nextTimed = 0;
      this.#deadline = Date.now() + MILLISECONDS_A_CALL;
      paused = !work.next().done;
    }
    if (this.#continues.length > 0) {
      const columns = this.order.map((at) => column(this.produces[at], this.#columns[at]));
      const continues = this.#continues;
      this.#columns = this.produces.map(() => []);
      this.#continues = [];
      return { tag: "rows", batch: { rows: continues.length, columns }, continues };
    }
    if (this.#rejects.length > 0) return { tag: "rejects", val: this.#rejects.splice(0) };
    return paused ? { tag: "idle", val: 0 } : undefined;
  }

  #notARow(given: unknown): StepError {
    if (given instanceof RowError) return given;
    refusePromise(given);
    const names = this.produces.map(({ name }) => `\`${name}\``).join(", ") || "none";
    return new StepError(
      `a row must be an array with a value for each produced field (${names}), ` +
        `but the step emitted ${show(given).slice(0, 200)}`,
    );
  }
}
