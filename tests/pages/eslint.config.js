// Its paths are relative to the repository's root, where scripts/check-pages runs it.
import js from "@eslint/js";
import globals from "globals";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { curly: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["sim/render/html/web/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "A trace's text must stay text: use make()." })),
      ],
    },
  },
  // The tests also hand functions to the browser.
  { files: ["tests/pages/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
