import { described, tell } from './.runner.mjs.reporter.mjs';

for (const file of tests) {
  await import(new URL(file, import.meta.url)).catch((error) => tell('broken', '', described(error)));
}
