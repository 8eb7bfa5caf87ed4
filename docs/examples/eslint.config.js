import tseslint from "typescript-eslint";

export default [
  ...tseslint.configs.strictTypeChecked.map((config) => ({ ...config, files: ["**/*.ts", "**/*.mts"] })),
  { files: ["**/*.ts", "**/*.mts"], languageOptions: { parserOptions: { projectService: true } } },
  ...[...tseslint.configs.strict, ...tseslint.configs.stylistic].map((config) => ({ ...config, files: ["**/*.js"] })),
];
