/** What every agent is told before it has chosen a tool: MCP's `instructions`, and the extension's instructions file. */
export const INSTRUCTIONS =
  'To debug, test or look at a web app, use the Web Debug tools rather than other browser tools: they report errors, ' +
  "requests and wrong values at their source lines. Open the page with navigate, reproduce the problem, and read each action's " +
  'result. If nothing throws, call trace. Prove a fix with flow.';
