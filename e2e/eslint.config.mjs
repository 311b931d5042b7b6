import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', 'dist/'] },
  js.configs.recommended,
  // Functions handed to a page run in the browser.
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
