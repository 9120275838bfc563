// What can go wrong, and whose fault it is.

import type { Fault } from "samovar:plugin/types@1.0.0";

/** Fails the run with this message. The host's refusals arrive as this too. */
export class StepError extends Error {
  fault: Fault = "fatal";
  /** A stable word for programs to match, such as `denied` or `not-found`. */
  code = "failed";
  at = "";
}

/** A mistake in the step's config, at a JSON pointer such as `/fields/2/name`. */
export class ConfigError extends StepError {
  constructor(pointer: string, message: string) {
    super(message);
    this.fault = "config";
    this.code = "bad-config";
    this.at = pointer;
  }
}

/** Where a reader found a row. Lines count from 1. */
export interface Source {
  file?: string;
  line?: number;
  raw?: string;
}

/** Rejects one row. */
export class RowError extends StepError {
  readonly source: Source;

  constructor(
    field: string,
    message: string,
    { code = "bad-value", ...source }: Source & { code?: string } = {},
  ) {
    super(message);
    this.fault = "row";
    this.code = code;
    this.at = field;
    this.source = source;
  }
}

/** A failure that may pass. */
export class RetryError extends StepError {
  override fault: Fault = "retry";
  override code = "unavailable";
}
