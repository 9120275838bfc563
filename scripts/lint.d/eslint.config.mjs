import { cwd } from "node:process";

import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig({ ignores: ["**/.samovar"] }, js.configs.recommended, {
  files: ["**/*.{js,ts}"],
  extends: [typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { project: "sdk/javascript/tsconfig.json", tsconfigRootDir: cwd() } },
  rules: {
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
  },
});
