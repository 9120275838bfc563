/**
 * Write Samovar steps in JavaScript or TypeScript.
 *
 * `reader`, `writer` and `transform` define steps. A project's `plugin.js` exports an object of
 * them, by the names that pipelines use.
 */

export { ConfigError, RetryError, RowError, StepError } from "./errors.ts";
export type { Field, Kind, Row, Value } from "./fields.ts";
export { File, glob } from "./host/files.ts";
export { request, type Response, Socket } from "./host/net.ts";
export { variable } from "./host/runtime.ts";
export * as option from "./option.ts";
export type { Setup } from "./setup.ts";
export { reader, transform, writer } from "./steps.ts";
export * as utf8 from "./utf8.ts";
