// The parts of wit/plugin.wit that this SDK uses, as componentize-qjs maps them.

declare module "samovar:plugin/types@1.0.0" {
  export interface Field {
    name: string;
    kind: "string" | "number" | "integer" | "bignumber" | "date" | "timestamp" | "boolean" | "binary";
    meta: string;
  }
  export interface Spans {
    offsets: number[];
    data: Uint8Array;
  }
  export type Values =
    | { tag: "ints"; val: bigint[] }
    | { tag: "floats"; val: number[] }
    | { tag: "bits"; val: Uint8Array }
    | { tag: "spans"; val: Spans };
  export interface Column {
    values: Values;
    validity: Uint8Array | null;
  }
  export interface Batch {
    rows: number;
    columns: Column[];
  }
  export type Fault = "config" | "row" | "retry" | "fatal";
  export interface Error {
    fault: Fault;
    code: string;
    at: string;
    message: string;
  }
  export interface Reject {
    culprit:
      { tag: "row"; val: number } | { tag: "source"; val: { file: string; line: bigint; raw: string } };
    error: Error;
  }
  export interface OutputField {
    field: Field;
    origin: { tag: "carried"; val: number } | { tag: "produced" };
  }
  export interface Plan {
    inputs: { port: string; reads: number[]; spread: { tag: "single" | "any" } }[];
    outputs: { port: string; fields: OutputField[] }[];
    holdsRows: boolean;
    blocks: boolean;
    secondStage: null;
    memo: Uint8Array;
    extras: string;
  }
  export interface Setup {
    stepType: string;
    config: string;
    inputs: { port: string; fields: Field[] }[];
    context: string;
  }
}

declare module "samovar:plugin/runtime@1.0.0" {
  const runtime: {
    log(level: "debug" | "info" | "warn" | "error", message: string): void;
    random(bytes: number): Uint8Array;
  };
  export default runtime;
}

declare module "samovar:plugin/variables@1.0.0" {
  const variables: { get(name: string): string | null };
  export default variables;
}

declare module "samovar:plugin/files@1.0.0" {
  export interface Handle extends Disposable {
    size(): bigint | null;
    read(offset: bigint, limit: number): Uint8Array;
    write(bytes: Uint8Array): void;
  }
  const files: {
    File: { open(path: string): Handle; create(path: string, append: boolean): Handle; scratch(): Handle };
    glob(pattern: string): string[];
  };
  export default files;
}

declare module "samovar:plugin/http@1.0.0" {
  export interface Header {
    name: string;
    value: string;
  }
  export interface Exchange extends Disposable {
    head(): { status: number; headers: Header[] };
    read(limit: number): Uint8Array;
  }
  const http: {
    Exchange: {
      start(request: { method: string; url: string; headers: Header[]; body: Uint8Array }): Exchange;
    };
  };
  export default http;
}

declare module "samovar:plugin/tcp@1.0.0" {
  export interface Handle extends Disposable {
    read(limit: number): Uint8Array;
    write(bytes: Uint8Array): void;
  }
  const tcp: { Socket: { connect(host: string, port: number, tls: boolean): Handle } };
  export default tcp;
}

/** The project's `plugin.js` or `plugin.ts`, which the build puts here. */
declare module "samovar-project" {
  const steps: Record<string, unknown> | undefined;
  export default steps;
}

/** For each line of the bundle that came from the project, its `file:line`. The build defines it. */
declare const SAMOVAR_LINES: Partial<Record<string, string>>;

// What the sandbox has beyond the language itself.
declare function atob(base64: string): string;
declare function btoa(bytes: string): string;
declare const console: Record<"debug" | "log" | "info" | "warn" | "error", (...values: unknown[]) => void>;
