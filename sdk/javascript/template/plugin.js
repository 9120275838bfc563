// The step types of this plugin, by the names that pipelines use.

import { domain } from "./domain.js";
import { lineInput } from "./line-input.js";
import { lineOutput } from "./line-output.js";

export default {
  "my-plugin": domain,
  "my-plugin-input": lineInput,
  "my-plugin-output": lineOutput,
};
