// The component's entry.

export { dataConnector } from "./connector.ts";
export { pack } from "./pack.ts";
export { step } from "./step.ts";
